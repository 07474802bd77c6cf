"""How each array was made, without its data, and the pipeline file that does the same."""

import itertools
from collections.abc import Iterable, Sequence

from clweave._text import flow_text

MOST_STAGES = 1000
_TOO_LONG = (
    f"takes more than the {MOST_STAGES} stages of a pipeline file; use ops.repeat for a loop"
)
_serials = itertools.count()


class Recipe:
    """A stage, whose options are YAML. With no `op` it is an input, and these are `read`'s."""

    __slots__ = ("op", "options", "inputs", "input_names", "serial", "size")

    def __init__(
        self,
        op: str | None,
        options: dict[str, str],
        inputs: Sequence[tuple["Recipe", str]] = (),
        input_names: Sequence[str] = (),
    ) -> None:
        self.op = op
        self.options = options
        self.inputs = inputs
        self.input_names = input_names
        self.serial = next(_serials)
        self.size = 1  # at least the count of the stages that it needs, with itself


# A stage and its port, which is empty for the first; or else why no file can give the array.
Origin = tuple[Recipe, str] | str


def _needed(last: Iterable[Recipe]) -> set[Recipe]:
    found = set(last)
    waiting = list(found)
    while waiting:
        for recipe, _ in waiting.pop().inputs:
            if recipe not in found:
                found.add(recipe)
                waiting.append(recipe)
    return found


def recipe_for(
    op: str, options: dict[str, str], origins: Sequence[Origin], input_names: Sequence[str] = ()
) -> Recipe | str:
    """Past the limit of a file the recipe is dropped, which bounds the memory of a loop."""
    inputs = []
    size = 1
    for origin in origins:
        if isinstance(origin, str):
            return origin
        inputs.append(origin)
        size += origin[0].size
    recipe = Recipe(op, options, inputs, input_names)
    recipe.size = size if size <= MOST_STAGES else len(_needed([recipe]))
    return recipe if recipe.size <= MOST_STAGES else _TOO_LONG


def _stage_line(recipe: Recipe, previous: Recipe | None, ids: dict[Recipe, str]) -> list[str]:
    entries = [f"op: {flow_text(recipe.op or 'read')}"]
    if recipe.op is None:
        entries.append(f"path: ${ids[recipe]}")
    elif _names_inputs(recipe, previous):
        sources = [ids[source] + (port and f".{port}") for source, port in recipe.inputs]
        by_name = dict(zip(recipe.input_names, sources, strict=False))
        entries.append(
            f"in: {flow_text(by_name or (sources[0] if len(sources) == 1 else sources))}"
        )
    entries += [f"{flow_text(name)}: {value}" for name, value in recipe.options.items()]
    return entries + ([f"id: {ids[recipe]}"] if recipe in ids else [])


def _names_inputs(recipe: Recipe, previous: Recipe | None) -> bool:
    """Whether the stage needs `in`. Without it, a stage takes the result before it."""
    plain = [] if previous is None else [(previous, "")]
    return bool(recipe.input_names) or list(recipe.inputs) != plain


def pipeline_file(origins: Sequence[Origin], plugin_paths: Sequence[str]) -> str:
    writes = []
    for number, origin in enumerate(origins):
        if isinstance(origin, str):
            raise ValueError(f"no pipeline file can give this array, since it {origin}")
        writes.append(Recipe("write", {"path": f"$output{number}"}, [origin]))
    stages = sorted(_needed(writes), key=lambda recipe: recipe.serial)
    if len(stages) > MOST_STAGES:
        raise ValueError(f"no pipeline file can give these arrays, since the job {_TOO_LONG}")
    pairs = list(zip(stages, [None, *stages], strict=False))

    reads = [stage for stage in stages if stage.op is None]
    ids = {stage: f"input{number}" for number, stage in enumerate(reads)}
    files = [*ids.values(), *(f"output{number}" for number in range(len(writes)))]
    named = {source for pair in pairs if _names_inputs(*pair) for source, _ in pair[0].inputs}
    for number, stage in enumerate(stages, 1):
        if stage in named and stage not in ids:
            ids[stage] = f"{stage.op if str(stage.op).isidentifier() else 'stage'}_{number}"

    lines = ["params: {" + ", ".join(f"{name}: {name}.npy" for name in files) + "}"]
    if plugin_paths:
        lines.append(f"plugin_paths: {flow_text(plugin_paths, literal=True)}")
    lines.append("stages:")
    lines += ["  - {" + ", ".join(_stage_line(*pair, ids)) + "}" for pair in pairs]
    return "\n".join(lines) + "\n"
