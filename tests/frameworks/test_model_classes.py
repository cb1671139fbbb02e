"""The model classes of further providers, against the scripted one, with dummy keys."""

import socket

import pytest

from hatch_skills import SkillSet, parse_skill
from support.chats import LangChain, OpenAIAgents, PydanticAI
from support.projects import markdown
from support.provider import assert_only_grows

FILES = {"map.png": b"\x89PNG\r\n\x1a\n\xff", "form.pdf": b"%PDF-1.7\xff"}
SKILLS = SkillSet([parse_skill(markdown(metadata="{include_tools: ask}"), name="a", files=FILES)])
PDF, PNG = "JVBERi0xLj", "iVBORw0KGg"
ON_BEDROCK = "us.anthropic.claude-opus-5-5"
AWS = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy", "region_name": "us-east-1"}


@pytest.fixture(autouse=True)
def _only_this_machine(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *rest, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"A test must not reach {host}."
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def ask() -> str:
    """Ask."""
    return "ANSWER"


def read(path):
    return "read_skill_file", {"name": "a", "path": path}


def ollama(url):
    from langchain_ollama import ChatOllama

    return ChatOllama(model="gemma3", base_url=url)


def groq(url):
    from langchain_groq import ChatGroq

    return ChatGroq(model="llama-3.3-70b-versatile", base_url=url, api_key="dummy")


def mistral(url):
    from langchain_mistralai import ChatMistralAI

    return ChatMistralAI(model="mistral-medium-latest", base_url=url, api_key="dummy")


def openrouter(url):
    from langchain_openrouter import ChatOpenRouter

    return ChatOpenRouter(model="openai/gpt-5.4", base_url=url, api_key="dummy")


def bedrock_client(url, service="bedrock-runtime"):
    import boto3

    return boto3.client(service, endpoint_url=url, **AWS)


def converse(url):
    from langchain_aws import ChatBedrockConverse

    clients = {"client": bedrock_client(url), "bedrock_client": bedrock_client(url, "bedrock")}
    return ChatBedrockConverse(model=ON_BEDROCK, region_name="us-east-1", **clients)


def pydantic_ollama(url):
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    return OllamaModel("gemma3", provider=OllamaProvider(url, api_key="dummy"))


def pydantic_groq(url):
    from pydantic_ai.models.groq import GroqModel
    from pydantic_ai.providers.groq import GroqProvider

    return GroqModel(
        "llama-3.3-70b-versatile", provider=GroqProvider(base_url=url, api_key="dummy")
    )


def pydantic_mistral(url):
    from pydantic_ai.models.mistral import MistralModel
    from pydantic_ai.providers.mistral import MistralProvider

    return MistralModel(
        "mistral-medium-latest", provider=MistralProvider(base_url=url, api_key="dummy")
    )


def pydantic_converse(url):
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    return BedrockConverseModel(
        ON_BEDROCK, provider=BedrockProvider(bedrock_client=bedrock_client(url))
    )


def litellm(url):
    from agents.extensions.models.litellm_model import LitellmModel

    return LitellmModel("openai/gpt-5.4-mini", base_url=url, api_key="dummy")


@pytest.mark.parametrize(
    ("framework", "model", "attached"),
    [
        *((LangChain, model, 0) for model in (ollama, groq, mistral, openrouter)),
        (LangChain, converse, 2),
        (PydanticAI, pydantic_ollama, 0),
        (PydanticAI, pydantic_groq, 0),
        (PydanticAI, pydantic_mistral, 0),
        (PydanticAI, pydantic_converse, 2),
        (OpenAIAgents, litellm, 0),
    ],
)
def test_a_pdf_that_is_read_twice_fails_no_request(provider, framework, model, attached):
    chat = framework(framework.create(SKILLS, model=model(provider.url)), provider=provider)
    chat.say("Hi", read("form.pdf"), read("form.pdf"))
    chat.say("Again")
    assert provider.count("form.pdf is a binary file") == 2
    assert provider.count(PDF) == attached


@pytest.mark.parametrize(
    ("framework", "model"),
    [
        (LangChain, ollama),
        (LangChain, mistral),
        (PydanticAI, pydantic_groq),
        (OpenAIAgents, litellm),
    ],
)
def test_an_image_is_described_to_a_model_that_may_not_take_it(provider, framework, model):
    chat = framework(framework.create(SKILLS, model=model(provider.url)), provider=provider)
    chat.say("Hi", read("map.png"))
    assert provider.count("map.png is a binary file") == 1
    assert provider.count(PNG) == 0


@pytest.mark.parametrize(("api", "attached"), [("responses", True), ("chat", False)])
def test_the_runs_provider_decides_what_a_models_name_takes(provider, api, attached):
    from agents import OpenAIProvider, RunConfig, Runner
    from openai import AsyncOpenAI

    client = AsyncOpenAI(base_url=provider.url, api_key="dummy", max_retries=0)
    models = OpenAIProvider(openai_client=client, use_responses=api == "responses")
    provider.steps = [read("map.png")]
    agent = OpenAIAgents.create(SKILLS, model="any")
    result = Runner.run_sync(agent, "Hi", run_config=RunConfig(model_provider=models))
    assert (PNG in str(result.to_input_list())) == attached


@pytest.mark.parametrize(
    ("name", "model"),
    [("ChatAnthropicBedrock", ON_BEDROCK), ("ChatAnthropicMantle", "anthropic.claude-opus-5-5")],
)
def test_a_skills_tool_changes_no_tool_list_with_claude_on_bedrock(
    provider, monkeypatch, name, model
):
    import langchain_aws

    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", provider.url)
    monkeypatch.setenv("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", provider.url)
    claude = getattr(langchain_aws, name)(
        model=model, base_url=provider.url, max_tokens=1024, max_retries=0, **AWS
    )
    chat = LangChain(LangChain.create(SKILLS, model=claude, tools=[ask]), provider=provider)
    chat.say("Hi", ("load_skill", {"name": "a"}), ("ask", {}))
    assert provider.count("ANSWER") == 1
    assert_only_grows(provider.requests, "anthropic")
