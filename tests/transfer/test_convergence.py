import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correction_memory.share.merge import Entry, join
from correction_memory.share.purge import purge

_NAMES = st.sampled_from("abc")
_FIELDS = st.dictionaries(_NAMES, st.sampled_from([2, 10, "x", "y", ["z"]]))
ENTRIES = st.one_of(
    st.builds(Entry, st.sampled_from([1, 3]), _FIELDS, st.dictionaries(_NAMES, st.integers(1, 2))),
    st.builds(Entry, st.sampled_from([2, 4]), purged=st.booleans()),
)


@given(ENTRIES, ENTRIES, ENTRIES)
def test_merging_does_not_depend_on_order_or_repetition(first, second, third):
    assert join(first, second) == join(second, first)
    assert join(join(first, second), third) == join(first, join(second, third))
    assert join(join(first, second), second) == join(first, second)


def shared_view(machine):
    keys = ("correction", "issue", "agent", "renewed_at", "approved_at", "count")
    return {
        rule_id: (
            [rule[key] for key in keys],
            rule["pinned"] or rule["status"] == "applied",
            sorted(map(str, (sorted(guard.items()) for guard in rule["guards"]))),
        )
        for rule_id, rule in machine.rules().items()
    }


def change_something(machine, chance, step, taught, withdrawn):
    if not machine.rules() or chance.random() < 0.3:
        taught.add(machine.teach(f"Rule {step}"))
        return
    rule = chance.choice(sorted(machine.rules().values(), key=lambda rule: rule["correction"]))["id"]
    edits = [
        lambda: machine.decide(chance.choice(["pin", "renew", "apply"]), rule),
        lambda: machine.decide("approve", rule, agent=chance.choice(["coder", "写作", "global"])),
        lambda: machine.decide("guard", rule, guard={"command": f"tool{step % 3}", "level": "warn"}),
        lambda: machine.edit_by_hand(rule, **{chance.choice(["issue", "correction"]): f"Edit {step}"}),
    ]
    withdrawals = [
        lambda: machine.decide("forget", rule),
        lambda: machine.edit_by_hand(rule),
        lambda: purge(machine.store, [rule]),
        lambda: taught.add(machine.decide("modify", rule, text=f"Reworded {step}")),
    ]
    if chance.random() < 0.25:
        withdrawn.add(rule)
        chance.choice(withdrawals)()
    else:
        chance.choice(edits)()


@pytest.mark.parametrize("seed", range(3))
def test_three_machines_converge(computer, seed):
    chance, taught, withdrawn = random.Random(seed), set(), set()
    machines = [computer(name) for name in "abc"]
    for machine in machines:
        machine.clock.advance(days=chance.uniform(-10, 10))
    for step in range(80):
        machine = chance.choice(machines)
        machine.clock.advance(seconds=chance.uniform(-600, 3600))
        if chance.random() < 0.25:
            machine.sync()
        else:
            change_something(machine, chance, step, taught, withdrawn)

    for machine in machines + machines[:2]:
        machine.sync()

    assert set(machines[0].rules()) == taught - withdrawn
    assert shared_view(machines[0]) == shared_view(machines[1]) == shared_view(machines[2])
    assert [machine.sync().sent for machine in machines] == [0, 0, 0]
