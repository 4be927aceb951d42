"""What a scenario's declaration asks of the user. None stands for the scenario that the label will suggest."""

from modelbuilder.project.settings import Settings
from modelbuilder.scenarios import Role, Scenario
from modelbuilder.scenarios.options import Option
from modelbuilder.scenarios.registry import scenario_or_default


def main_roles(scenario: Scenario | None) -> list[Role]:
    """Return the roles that the Scenario page asks for. The others wait behind "Advanced"."""
    roles = scenario.roles if scenario else ()
    return [role for role in roles if role.required or role.suggested or role.repeats or role.name == "label"]


def main_options(scenario: Scenario) -> list[Option]:
    """Return the options that the Scenario page asks for. Those about training are on the Train page."""
    return [option for option in scenario.options if not option.path.startswith("training.")]


def needs_label(scenario: Scenario | None) -> bool:
    return not scenario or any(r.name == "label" and r.required and not r.repeats for r in scenario.roles)


def needs_only_label(scenario: Scenario | None) -> bool:
    """Say whether the label alone could suggest this scenario, so that the settings need not name it."""
    return scenario is None or (needs_label(scenario) and len(main_roles(scenario)) == 1 and not scenario.options)


def needs_table(scenario: Scenario | None) -> bool:
    """Say whether the source must read as a table. A scenario that needs no column may read it in its own way."""
    return scenario is None or any(role.required or role.suggested for role in scenario.roles)


def still_to_choose(scenario: Scenario | None, settings: Settings, label: str | None) -> list[str]:
    """Name the required roles and options that have no value yet, given this label."""
    scenario, given = scenario or scenario_or_default(None), {"label": label} | settings.roles | settings.options
    declared: list[Role | Option] = [*scenario.roles, *scenario.options]
    missing = [each for each in declared if each.required and given.get(each.name) is None]
    return ["what to predict" if each.name == "label" else f'"{each.title or each.name}"' for each in missing]


def with_scenario(settings: Settings, scenario: Scenario) -> Settings:
    """Return the settings with this scenario chosen, and without the choices that it does not have."""
    known, training = {*scenario.setting_options, *settings.step_tables}, settings.training
    named = settings.model_dump(include={"options", "sources"})
    unknown: dict[str, dict[str, str | None]] = {
        part: {name: None for name in names if name not in known} for part, names in named.items()
    }
    roles = {role.name: role for role in scenario.roles}
    unknown["roles"] = {name: None for name in settings.roles if name not in roles}
    several = (name for name, held in settings.roles.items() if isinstance(held, list) and name in roles)
    unknown["roles"] |= {name: settings.column_for(name) for name in several if not roles[name].repeats}
    metric = training.metric if training.metric in scenario.metric_names else None
    trainers = [name for name in training.trainers or () if name in scenario.trainers] or None
    return settings.patched({"scenario": scenario.name, "training": {"metric": metric, "trainers": trainers}} | unknown)
