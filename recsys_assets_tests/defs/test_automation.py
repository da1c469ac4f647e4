from datetime import UTC, datetime

import dagster as dg

from recsys_assets.defs.instance import open_instance
from recsys_assets.defs.project import definitions_for
from recsys_assets_tests.shops import log_of

SALES = log_of(("2024-03-09", "u", "a"))


def test_a_schedule_tick_refreshes_everything(shop):
    shop.put({"log.csv": SALES}).configure('timezone = "Asia/Tokyo"\nweeks = 2\nshards = 1')
    defs = definitions_for(shop.folder)
    schedule = defs.resolve_schedule_def("weekly_refresh")
    assert schedule.execution_timezone == "Asia/Tokyo"
    assert schedule.default_status == dg.DefaultScheduleStatus.STOPPED
    with open_instance(shop.folder) as instance:
        tick = dg.build_schedule_context(
            instance, datetime(2024, 3, 11, tzinfo=UTC), repository_def=defs.get_repository_def()
        )
        (request,) = schedule.evaluate_tick(tick).run_requests
        assert (
            defs.resolve_job_def(schedule.job_name)
            .execute_in_process(request.run_config, instance)
            .success
        )
    assert {"trending.csv", "report.html"} <= shop.exported().keys()


def test_the_sensor_waits_until_a_file_stops_growing(shop):
    defs, cursor = definitions_for(shop.folder), None
    sensor = defs.resolve_sensor_def("new_raw_files")
    assert sensor.default_status == dg.DefaultSensorStatus.STOPPED

    def tick():
        nonlocal cursor
        with open_instance(shop.folder) as instance:
            result = sensor.evaluate_tick(
                dg.build_sensor_context(instance, cursor, definitions=defs)
            )
        cursor = result.cursor
        return len(result.run_requests)

    assert [tick(), tick()] == [0, 0]
    shop.put({"log.csv": "date,user"})
    assert tick() == 0
    shop.put({"log.csv": SALES})
    assert [tick(), tick(), tick()] == [0, 1, 0]
