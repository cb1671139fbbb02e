"""Temporal workflows. They have a module of their own, because the sandbox imports that again."""

from temporalio import workflow

with workflow.unsafe.imports_passed_through():
    from pydantic_ai import DeferredToolResults

    from support.deployed import agents


@workflow.defn(failure_exception_types=[Exception])
class OneRun:
    @workflow.run
    async def run(self, message: str) -> str:
        return (await agents[-1].run(message)).output


@workflow.defn(failure_exception_types=[Exception])
class Chat:
    paused = approved = False

    @workflow.run
    async def run(self, message: str) -> str:
        agent = agents[-1]
        first = await agent.run(message)
        self.paused = True
        await workflow.wait_condition(lambda: self.approved)
        results = DeferredToolResults(approvals={first.output.approvals[0].tool_call_id: True})
        history = first.all_messages()
        return (await agent.run(message_history=history, deferred_tool_results=results)).output

    @workflow.query
    def is_paused(self) -> bool:
        return self.paused

    @workflow.signal
    def approve(self) -> None:
        self.approved = True
