import pytest

from correction_memory.setup import swapping
from correction_memory.setup.build_lock import BuildLock


@pytest.mark.parametrize("in_one_step", [True, False])
def test_folders_swap_with_or_without_the_systems_help(tmp_path, monkeypatch, in_one_step):
    if not in_one_step:
        monkeypatch.setattr(swapping, "_swap_in_one_step", lambda *folders: False)
    folder = tmp_path / "lib"
    for name in ("new", "old"):
        swapping.write_atomically(folder / name / "version", name.encode())
    swapping.swap_into_place(str(folder / "new"), str(folder / "old"))
    assert {path.name: (path / "version").read_text() for path in folder.iterdir()} == {
        "new": "old",
        "old": "new",
    }


def test_the_build_lock_has_one_holder_at_a_time(home):
    with BuildLock(str(home)) as first, BuildLock(str(home)) as second:
        assert (first, second) == (True, False)
    with BuildLock(str(home)) as later:
        assert later
