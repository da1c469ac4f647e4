from recsys_assets.pipeline.stage import stage
from recsys_assets.storage import tables as t


@stage(t.REPORT_EXPORT, reads=[t.BACKTESTS])
def report_export(ctx):
    pass
