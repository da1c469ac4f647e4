"""`definitions_for`, from a defs.yaml."""

import dagster as dg
from pydantic import Field

from recsys_assets.defs.project import definitions_for
from recsys_assets.defs.resources import DeviceChoice, GpuResource
from recsys_assets.storage.folder import Folder


class RecsysComponent(dg.Component, dg.Model, dg.Resolvable):
    """One shop's recommendations, baskets and demand."""

    folder: str = Field(
        description="The data folder. A relative path starts at this file's folder."
    )
    key_prefix: str = Field(
        default="", description="Keeps this shop's keys apart, as in `shops/north`."
    )
    deps: list[str] = Field(default=[], description="The keys of the assets that write raw/.")
    device: DeviceChoice = Field(default="setting", description="Overrides the setting `device`.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        return definitions_for(
            Folder(context.path / self.folder),
            key_prefix=self.key_prefix,
            deps=list(map(dg.AssetKey.from_user_string, self.deps)),
            gpu=GpuResource(device=self.device),
        )
