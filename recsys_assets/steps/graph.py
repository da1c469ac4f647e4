"""Steps in the order that their parameters imply."""

from collections.abc import Iterable
from graphlib import TopologicalSorter

from recsys_assets.steps.step import Step


class Graph:
    def __init__(self, steps: Iterable[Step]) -> None:
        written = [(table, step) for step in dict.fromkeys(steps) for table in step.writes]
        self.tables = {table.name: table for table, _ in written}
        self.step_of = {table.name: step for table, step in written}
        if len(self.tables) < len(written):
            names = [table.name for table, _ in written]
            raise ValueError(f"Two steps write '{max(names, key=names.count)}'.")
        for step in self.step_of.values():
            if unknown := set(step.reads()) - self.tables.keys():
                raise ValueError(f"{step.name} reads {sorted(unknown)}, which no step writes.")
        parents = {step: self.parents(step) for step in self.step_of.values()}
        self.steps = tuple(TopologicalSorter(parents).static_order())

    def parents(self, step: Step, dated: bool = False) -> list[Step]:
        return [self.step_of[name] for name in step.reads(dated)]

    def upstream(self, steps: Iterable[Step], dated: bool) -> list[Step]:
        """These steps and all that they depend on, in an order in which they can run."""
        needed = set(steps)
        for step in reversed(self.steps):
            if step in needed:
                needed.update(self.parents(step, dated))
        return [step for step in self.steps if step in needed]
