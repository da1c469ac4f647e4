from recsys_assets.compute.threads import MOST_TASKS_AT_ONCE, thread_stream


def test_a_stream_keeps_the_order_and_runs_only_a_few_ahead():
    called = []
    stream = thread_stream(lambda n: called.append(n) or n, range(50))
    assert next(stream) == 0 and len(called) <= MOST_TASKS_AT_ONCE
    assert list(stream) == list(range(1, 50))
