"""The wizard's actions in random order, without waiting for one to finish before the next."""

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from modelbuilder.gui.choices import ThresholdRule, choose_model, choose_rule, rule_in_use
from modelbuilder.gui.state import Step, StepStatus
from modelbuilder.project.store import ProjectStore
from modelbuilder.scenarios.registry import SCENARIOS
from tests.gui.driver import spin

EDITS = [
    *({"roles": {"label": label}} for label in ("species", "body_mass_g", "sex", None)),
    *({"scenario": name} for name in (*SCENARIOS, None)),
    {"columns": {"island": {"role": "ignore"}}},
    {"columns": {"sex": {"kind": "number"}}},
    {"source": {"header_row": 0}},
    {"source": {"header_row": None}},
    {"training": {"seed": 3}},
]


def test_random_use(wizard, trained):
    window, session, original = wizard.window, wizard.session, trained.read_bytes()

    def open_project():
        window.commands.open_project(trained)
        wizard.wait(lambda: wizard.state.project == trained)

    def close_project():
        window.training.stop(window.commands.close)
        wizard.wait(lambda: wizard.state.project is None)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            trained.write_bytes(original)
            open_project()

        @rule(step=st.sampled_from(Step))
        def go_to(self, step):
            window.rail.steps[step].click()

        @rule(patch=st.sampled_from(EDITS))
        def edit(self, patch):
            session.edit(patch, "Edit")

        @rule(backwards=st.booleans())
        def undo_or_redo(self, backwards):
            session.undo() if backwards else session.redo()

        @rule(threshold=st.sampled_from([0.1, 0.5, 0.8]), place=st.integers(0, 1))
        def choose(self, threshold, place):
            if (run := wizard.state.run) and not window.training.busy:
                choose_model(session, run.models[-place].id)
                if rule_in_use(wizard.state):
                    choose_rule(session, ThresholdRule(run.classes[place], threshold))

        @rule()
        def press_the_primary_button(self):
            if wizard.state.step is not Step.EXPORT:
                window.press_primary()

        @rule(resume=st.booleans())
        def train(self, resume):
            window.training.start(resume)

        @rule()
        def stop(self):
            window.training.stop()

        @rule(place=st.integers(0, 3))
        def delete_a_run(self, place):
            if wizard.state.runs[place:] and not window.training.busy:
                session.change_runs("projects.delete_run", run=wizard.state.runs[place].id)
                wizard.wait(lambda before=wizard.state.runs: wizard.state.runs is not before)

        @rule(milliseconds=st.sampled_from([0, 30, 150]))
        def pause(self, milliseconds):
            spin(milliseconds)

        @rule()
        def reopen(self):
            before = wizard.state
            close_project()
            open_project()
            assert (wizard.state.settings, wizard.state.step) == (before.settings, before.step)
            assert [run.id for run in wizard.state.runs] == [run.id for run in before.runs]

        @invariant()
        def the_window_agrees_with_the_state(self):
            state = wizard.state
            assert window.page.isVisible() and state.status(state.step) is not StepStatus.LOCKED
            for step, entry in window.rail.steps.items():
                assert entry.isChecked() == (step is state.step)
                assert entry.isEnabled() == (state.status(step) is not StepStatus.LOCKED)
            assert "internal-error" not in [each.code for each in (*wizard.cards(), *window.training.diagnostics)]

        def teardown(self):
            wanted = wizard.state.settings
            close_project()
            with ProjectStore.open(trained) as project:
                assert project.settings() == wanted

    # What happens depends on the workers' timing too, so a failure cannot be replayed or shrunk.
    once = settings(max_examples=6, stateful_step_count=25, phases=[Phase.generate], suppress_health_check=HealthCheck)
    run_state_machine_as_test(Machine, settings=once)
