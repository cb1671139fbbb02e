from urllib.parse import unquote

from mcp.extensions.skills.client import SkillsClientExtension


async def read_everything(client):
    """Every file of every skill. The client checks each digest, and each frontmatter."""
    extension, served = client.extension(SkillsClientExtension), {}
    for skill in (await extension.list_skills()).skills:
        paths = [unquote(each.uri.split("/", 3)[3]) for each in skill.resources]
        files = {path: await extension.read_file(skill, path) for path in paths}
        served[skill.name] = {path: file.content for path, file in files.items()}
    return served
