"""Only what is known to be a sale counts."""

import pytest

from recsys_assets_tests.ingest.reading import read, refusal, table

DAY = "2024-03-09"


def with_column(name, *values):
    return {
        "log.csv": table(
            f"date,user,item,{name}", *(f"{DAY},u{n},A,{v}" for n, v in enumerate(values))
        )
    }


@pytest.mark.parametrize(
    ("column", "sale", "others"),
    [
        (
            "Status",
            "Partially refunded",
            ["Cancelled by customer", "FULLY REFUNDED", "Payment failed"],
        ),
        ("order_status", "wc-completed", ["wc-cancelled", "Pending payment"]),
        ("event_type", "purchase", ["view", "AddToCart", "remove_from_cart"]),
        ("event", "transaction", ["view", "addtocart"]),
        ("order_type", "Sale", ["Quote"]),
        ("refund_status", "failed", ["succeeded"]),
        ("Return Date", "", [DAY]),
        ("Outcome", "paid", ["cancelled"]),
        ("Return Status", "Not Returned", ["Returned"]),
        ("is_cancelled", "False", ["True"]),
        ("Returned", "", ["Yes"]),
        ("cancelled_at", "0000-00-00", [DAY]),
        ("purchased", "1", ["0"]),
    ],
)
def test_only_the_sale_counts_and_the_others_are_no_users(column, sale, others):
    found = read(with_column(column, sale, *others))
    assert found.users == ["u0"]
    assert sum(found.facts.left_out.values()) == len(others)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("Marital Status", ["single", "married"]),
        ("State", ["OK", "TX"]),
        ("membership_status", ["active", "expired"]),
        ("Refunded", ["0.00", "1.00"]),
        ("Type", ["Draft", "Bottle", "Can"]),
    ],
)
def test_a_column_about_something_else_changes_nothing(column, values):
    assert len(read(with_column(column, *values)).rows) == len(values)


def test_an_unknown_value_stops_with_its_count_and_the_settings():
    files = with_column("Estado del pago", "Recibido", "Recibido", "Anulado")
    message = refusal(files)
    assert "'Recibido' in 2 row(s), 'Anulado' in 1 row(s)" in message
    assert 'sale_statuses = ["Recibido", "Anulado"]' in message
    assert read(files, sale_statuses=["recibido"], void_statuses=["Anulado"]).users == ["u0", "u1"]
    assert len(read(files, columns={"status": ""}).users) == 3


@pytest.mark.parametrize(
    ("column", "values"),
    [("event", ["item_seen", "purchase"]), ("Estado", ["Pagado", "Cancelado"])],
)
def test_unknown_values_do_not_hide_their_column(column, values):
    assert f"'{values[0]}' in 1 row(s)" in refusal(with_column(column, *values))


def test_the_settings_overrule_the_known_words():
    found = read(
        with_column("status", "refunded", "on hold", "cancelled"),
        sale_statuses="refunded",
        void_statuses="on-hold",
    )
    assert found.users == ["u0"]


def test_pending_is_a_sale_only_where_it_waits_to_be_shipped():
    assert len(read(with_column("status", "Shipped", "Pending")).rows) == 2
    assert "'Pending' in 1 row(s)" in refusal(with_column("status", "Paid", "Pending"))


def test_every_status_column_has_a_say():
    files = with_column(
        "order_status,payment_status", "open,paid", "open,refunded", "cancelled,paid"
    )
    assert read(files).users == ["u0"]


@pytest.mark.parametrize(
    "files",
    [
        {"log.csv": table("date,user,item,qty,type", f"{DAY},u,A,5,Sale", f"{DAY},u,A,2,Return")},
        {"log.csv": table("date,user,item,qty,qty_refunded", f"{DAY},u,A,5,2", f"{DAY},v,A,1,1")},
        {
            "log.csv": table("date,user,order,item,qty", f"{DAY},u,1,A,5"),
            "Returns 2024 Q1.csv": table("order,item,qty", "1,A,2"),
        },
    ],
)
def test_returns_however_they_are_written(files):
    assert read(files).rows == [(DAY, "u", "A", 3)]


def test_quantities_with_units():
    texts = ["0.35 kg", "350g", "2 pcs", "x3", "1.5 L"]
    assert read(with_column("quantity", *texts)).units == [0.35, 0.35, 2, 3, 1.5]


@pytest.mark.parametrize(
    "foot", ["Total: 2", "12.50\n", "Total,,2\n", ",,Total,2\n", "2 rows\nSales report\n"]
)
def test_a_zero_date_and_a_total_at_the_foot_are_ordinary(foot):
    text = table("date,user,item,qty", f"{DAY},u,A,1", "0000-00-00 00:00:00,u,B,1") + foot
    found = read({"log.csv": text})
    assert found.pairs == [("u", "A")]
    assert found.facts.left_out["no date"] == 1


@pytest.mark.parametrize("rest", ["1002", f"1002\n1003,{DAY},u,A\n"])
def test_a_row_cut_down_to_one_cell_is_no_total(rest):
    assert "line 3" in refusal({"log.csv": table("order,date,user,item", f"1001,{DAY},u,A") + rest})
