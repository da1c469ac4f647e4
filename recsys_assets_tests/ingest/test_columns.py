"""A name proposes a role, and the content confirms it."""

import tomllib

import pytest

from recsys_assets_tests.ingest.reading import read, refusal, table

DAY = "2024-03-09"
LINES = [(order, line, "ABCDE"[(order + line) % 5]) for order in range(5) for line in (1, 2)]


def pasted(message):
    return tomllib.loads("\n".join(line for line in message.splitlines() if line.startswith("  ")))


@pytest.mark.parametrize(
    "number", [lambda o, n: n, lambda o, n: 10 * n, lambda o, n: 700 + 2 * o + n]
)
@pytest.mark.parametrize("real", ["sku", "product_id", "Description"])
def test_a_line_number_is_no_item(number, real):
    rows = (f"{DAY},u{order},{order},{number(order, line)},{item}" for order, line, item in LINES)
    found = read({"log.csv": table(f"date,user,order,Item No,{real}", *rows)})
    assert found.items.index.tolist() == list("ABCDE")


def test_a_line_number_with_no_item_beside_it_is_refused():
    rows = (f"{DAY},u,{order},{line},{item}" for order, line, item in LINES)
    files = {"log.csv": table("date,user,order,item_id,Ware", *rows)}
    assert "'item_id' numbers the lines" in refusal(files)
    assert len(read(files, columns={"item": "Ware"}).items) == 5


def test_small_real_ids_stay_items():
    rows = (f"{DAY},u,{order},{item},Tea {item}" for order in range(4) for item in (1, 2))
    assert read(
        {"log.csv": table("date,user,order,item_id,item_name", *rows)}
    ).items.index.tolist() == ["1", "2"]


def test_a_small_file_follows_the_history():
    header = "date,user,item_id,sku"
    history = table(header, f"{DAY},u,1,A", f"{DAY},v,2,A")
    found = read({"a.csv": history, "b.csv": table(header, "2024-03-10,u,3,B")})
    assert found.items.index.tolist() == ["A", "B"]


def test_blank_columns_fill_no_role():
    found = read(
        {
            "log.csv": table(
                "date,user_id,email,sku,barcode,quantity,qty", f"{DAY},,a@x.org,,4006,,3"
            )
        }
    )
    assert found.rows == [(DAY, "a@x.org", "4006", 3)]


def test_a_customer_on_one_order_each_gives_way_to_the_id_that_repeats():
    rows = [f"{DAY},{n},c{n},p{n % 2},A" for n in range(4)]
    assert read(
        {"log.csv": table("date,order_id,customer_id,customer_unique_id,sku", *rows)}
    ).users == ["p0", "p1"]
    found = read(
        {
            "log.csv": table("date,order_id,customer_id,x,sku", *rows),
            "customers.csv": table(
                "customer_id,customer_unique_id", *(f"c{n},p{n % 2}" for n in range(4))
            ),
        }
    )
    assert found.pairs == [("p0", "A")] * 2 + [("p1", "A")] * 2


def test_ids_that_many_share_and_cashiers_are_not_the_customer():
    rows = [f"{DAY},c{n},9,noemail@shop.com,A" for n in range(4)]
    assert len(read({"log.csv": table("date,customer_id,account_id,email,sku", *rows)}).users) == 4
    rows = [f"{DAY},staff{n % 2},c{n % 3},A" for n in range(6)]
    assert read({"log.csv": table("date,user_id,customer_id,sku", *rows)}).users == [
        "c0",
        "c1",
        "c2",
    ]


def test_guests_under_one_number():
    rows = [f"{DAY},0,a@x.org,A", f"{DAY},0,b@x.org,B", f"{DAY},7,b@x.org,C", f"{DAY},0,,D"]
    found = read({"log.csv": table("date,customer_id,email,sku", *rows)})
    assert found.pairs == [("7", "B"), ("7", "C"), ("a@x.org", "A"), ("guest", "D")]
    assert read({"log.csv": table("date,user,item", *(f"{DAY},{u},A" for u in "0007"))}).users == [
        "7"
    ]
    assert read(
        {"log.csv": table("date,user,item", *(f"{DAY},{u},A" for u in "0012"))}
    ).users == list("012")


@pytest.mark.parametrize(
    "name", ["OrderQuantity", "Qty Sold", "units_sold", "Menge", "qty_shipped"]
)
def test_a_quantity_by_another_name(name):
    assert read(
        {"log.csv": table(f"date,user,item,Stock Qty,{name}", f"{DAY},u,A,50,3")}
    ).units == [3]


@pytest.mark.parametrize("columns", ["Amount,note", "qty_shipped,qty_invoiced"])
def test_a_quantity_in_doubt_stops_the_run(columns):
    files = {"log.csv": table(f"date,user,item,{columns}", f"{DAY},u,A,3,2")}
    assert read(files, **pasted(refusal(files))).units == [3]
    assert read(files, columns={"quantity": ""}).units == [1]


def test_orders_lines_customers_and_products_are_joined():
    found = read(
        {
            "orders.csv": table(
                "id,customer_id,created_at,status", f"1,7,{DAY},paid", f"2,8,{DAY},cancelled"
            ),
            "order_items.csv": table(
                "id,order_id,product_id,quantity", "1,1,30,2", "2,1,31,1", "3,2,30,1"
            ),
            "products.csv": table("id,sku,name,created_at", f"30,T,Tea,{DAY}", f"31,M,Mug,{DAY}"),
            "customers.csv": table("id,email,age", "7,a@x.org,40"),
            "suppliers.csv": table("id,name,created_at", f"1,Acme,{DAY}"),
        }
    )
    assert found.rows == [(DAY, "7", "30", 2), (DAY, "7", "31", 1)]
    assert found.items["item_name"].tolist() == ["Tea", "Mug"]
    assert found.log.users["age"].to_pylist() == [40]
    assert {file.name: file.use for file in found.facts.files}["suppliers.csv"] == "not used"


def test_two_shops_with_the_same_order_numbers_need_a_folder_each():
    def files(shop, mark):
        return {
            f"{shop}{mark}orders.csv": table("order_id,user_id,date", f"1,{shop},{DAY}"),
            f"{shop}{mark}lines.csv": table("order_id,sku", f"1,{shop.upper()}"),
        }

    assert read(files("a", "/") | files("b", "/")).pairs == [("a", "A"), ("b", "B")]
    assert "stands twice" in refusal(files("a", "_") | files("b", "_"))


def test_lines_take_what_only_their_orders_first_row_has():
    rows = [f"1,u,{DAY},A", "1,,,B", ",,,C", "2,,2024-03-10,D", ",,,Total"]
    found = read({"log.csv": table("order,user,date,item", *rows)})
    assert found.pairs == [("guest", "D"), ("u", "A"), ("u", "B"), ("u", "C")]
    assert "no order id tells" in refusal(
        {"log.csv": table("date,user,item", f"{DAY},u,A", *[",,B"] * 3)}
    )


def test_a_date_in_three_columns():
    assert read({"log.csv": table("Year,Month,Day,user,item", "2024,3,9,u,A")}).rows[0][0] == DAY


def test_a_log_without_customers_gives_demand(shop):
    rows = (f"2024-01-{day:02d},bread,10,2" for day in range(1, 29))
    output = shop.put({"till.csv": table("date,item,quantity,register", *rows)}).run()
    assert "No column names the customer" in output
    assert shop.export("demand.csv")["expected_units"].tolist() == ["70"]


@pytest.mark.parametrize("name", ["Kundennummer", "Konto"])
def test_a_column_that_may_be_the_customer_is_not_passed_over(name):
    files = {"log.csv": table(f"date,item,{name}", *(f"{DAY},i{n % 2},K{n % 3}" for n in range(9)))}
    assert read(files, **pasted(refusal(files))).users == ["K0", "K1", "K2"]
    assert read(files, columns={"user": ""}).users == []


def test_a_refusal_names_all_missing_roles_in_lines_that_work():
    files = {"b.csv": table("Kundennummer;Bestelldatum;Artikelnummer;Menge", "K1;13.03.2024;A1;2")}
    message = refusal(files)
    assert "Kundennummer, Bestelldatum, Artikelnummer, Menge" in message
    assert read(files, columns=pasted(message)["columns"]).rows == [("2024-03-13", "K1", "A1", 2)]


def test_a_missing_header_is_named_and_its_first_row_is_not_shown():
    message = refusal({"log.csv": table("1000,12-03-2024,milk", "1001,13-03-2024,rolls")})
    assert "no header row" in message and "1000" not in message


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("reviews.csv", table("date,user,item,stars", f"{DAY},u,B,5")),
        ("cart_items.csv", table("date,user,item", f"{DAY},u,B")),
        ("stock_take_may.csv", table("date,sku,quantity", f"{DAY},B,50")),
        ("history.csv", table("date,sku,price", f"{DAY},B,5", f"{DAY},B,6")),
    ],
)
def test_other_tables_with_dates_and_items_do_not_pass_for_sales(name, text):
    files = {"log.csv": table("date,user,item", f"{DAY},u,A"), name: text}
    assert f'files."{name}"' in refusal(files)
    assert read(files, files={name: "ignore"}).pairs == [("u", "A")]
