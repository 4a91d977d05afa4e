"""The installed `correction-memory doctor`."""

import json

from tests.support.installs import files_under


def failures(machine):
    result = machine.cli("doctor", "--json", check=False)
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"]) in [(0, True), (1, False)]
    return {check["check"]: check for check in report["checks"] if check["status"] == "failed"}


def test_a_fresh_install_passes_and_its_store_is_untouched(installed):
    before = files_under(installed.workspace)
    assert "captured, approved and delivered" in installed.cli("doctor").stdout
    assert failures(installed) == {}
    assert files_under(installed.workspace) == before


def test_damage_to_the_hooks_is_found_by_the_round_trip(installed):
    hooks = installed.bundle / "hooks/hooks.json"
    hooks.write_text(hooks.read_text().replace("launch.sh", "lunch.sh"))
    assert "install again" in failures(installed)["Round trip"]["cure"]
    installed.install()
    assert failures(installed) == {}
