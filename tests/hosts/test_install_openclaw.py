"""Registering with the real OpenClaw. Each of its commands takes seconds, so this is one story."""

import copy

from tests.support.installs import append, copy_of_repository

PLUGIN = "correction-memory"


def test_install_doctor_upgrade_and_uninstall(bare_openclaw):
    openclaw, machine = bare_openclaw, bare_openclaw.machine
    source = copy_of_repository(machine.root / "down loads")
    workspace, extension = machine.home / "my agent", machine.home / ".openclaw/extensions" / PLUGIN
    agents = openclaw.settings()["agents"]
    agents["defaults"]["workspace"] = str(workspace)  # It does not exist yet, so only OpenClaw can name it.
    openclaw.configure(agents=agents, commands={})

    printed = machine.install(source=source).stdout
    assert machine.workspace == workspace
    assert "allowConversationAccess to true" in printed
    assert "the hooks and commands are registered" in printed
    assert "no owner is configured" in printed

    plugins = copy.deepcopy(openclaw.settings()["plugins"])
    del plugins["entries"][PLUGIN]["hooks"]
    openclaw.configure(plugins=plugins, commands={"ownerAllowFrom": ["telegram:111"]})
    result = machine.cli("doctor", check=False)
    assert result.returncode == 1 and "allowConversationAccess true" in result.stdout
    assert "no owner" not in result.stdout

    append(source / "hooks/openclaw.js", "// newer\n")
    machine.go_offline()
    assert "the hooks and commands are registered" in machine.install(source=source).stdout
    assert (extension / "hooks/openclaw.js").read_text(encoding="utf-8").endswith("// newer\n")

    machine.cli("log", "CoderAgent", "used var", "Use const")
    machine.install("--uninstall", source=source)
    assert not extension.exists() and not (workspace / "lib").exists()
    assert PLUGIN not in openclaw.config.read_text()
    assert "Use const" in (workspace / "memory/corrections/CoderAgent.jsonl").read_text()
