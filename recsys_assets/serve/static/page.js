// The address after # says what is shown, so links and the back button work, and no id reaches a log.
// All data enters the page as text nodes, never as HTML.

const $ = (selector) => document.querySelector(selector);
const number = (value, digits = 0) => value?.toLocaleString("en", { maximumFractionDigits: digits }) ?? "";
const money = (value) => value?.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }) ?? "";
const percent = (value) => (value > 0.99 ? "over 99%" : value < 0.01 ? "under 1%" : `${number(100 * value)}%`);
let token = "";

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const link = (kind, id, text = id) => element("a", { href: `#${new URLSearchParams({ [kind]: id })}` }, text);
const itemLink = (item) => [
  link("item", item.item_id, item.item_name || item.item_id),
  element("small", {}, [item.item_name && item.item_id, item.reason].filter(Boolean).join(" · ")),
];
const cards = (...children) => element("div", { className: "cards" }, children);

function card(title, rows, head = [], otherwise = "Nothing in the last run.") {
  const line = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, head.length > 0 && line("th")(head), rows.map(line("td")));
  return element("section", {}, element("h3", {}, title), rows.length ? table : otherwise);
}

async function get(path) {
  const response = await fetch(path, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  $("#login").hidden = response.status !== 401;
  if (response.status === 401) {
    $("#token").focus();
    throw new Error(token ? "That token is wrong." : "");
  }
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}
const json = async (path) => (await get(path)).json();
const asOf = (answer) => answer.last_day && element("small", {}, `From the purchases up to ${answer.last_day}`);

const views = {
  async q(text) {
    const { users, items } = await json(`search?${new URLSearchParams({ q: text })}`);
    return [
      element("h2", {}, `Matches for “${text}”`),
      cards(
        card("Customers", users.map((id) => [link("user", id)]), [], "No customer's id holds that."),
        card("Products", items.map((item) => [itemLink(item)]), [], "No product's id or name holds that."),
      ),
    ];
  },

  async user(id) {
    const user = await json(`customers/${encodeURIComponent(id)}`);
    const outlook = user.outlook;
    const facts = outlook && [
      ["Segment", outlook.segment],
      [`Chance of an order within ${outlook.chance_days} days`, percent(outlook.order_probability)],
      ["Next order, likely around", outlook.next_order_date],
      [`Orders expected within ${outlook.value_days} days`, number(outlook.expected_orders, 1)],
      ["Spend expected in that time", money(outlook.expected_spend)],
      ["Orders so far", number(outlook.orders_so_far)],
      ["Spend so far", money(outlook.spend_so_far)],
      ["Last order", outlook.last_order_date],
    ];
    return [
      element("h2", {}, user.known ? `Customer ${id}` : `${id} is no known customer`),
      asOf(user),
      cards(
        facts && card("Outlook", facts.filter(([, value]) => value)),
        card(user.known ? "Recommended" : "The default list", user.recommendations.map((item) => [itemLink(item)])),
        user.known && card("New to them", user.discoveries.map((item) => [itemLink(item)])),
        user.known && card("Next basket", user.basket.map((item) => [itemLink(item), percent(item.score)]), ["Item", "Chance"], "Nothing that they have bought before."),
      ),
    ];
  },

  async item(id) {
    const item = await json(`items/${encodeURIComponent(id)}`);
    const max = Math.max(...item.sales.map((week) => week.purchases));
    const demand = item.demand && [
      [item.demand.start_date ? `Units from ${item.demand.start_date} to ${item.demand.end_date}` : "Units in the next orders", number(item.demand.expected_units, 1)],
      ["Likely range", `${number(item.demand.low_units)} to ${number(item.demand.high_units)}`],
      ["Sold in as long a time before", number(item.demand.recent_units, 1)],
    ];
    const orders = item.order.map((row) => [
      [row.status, element("small", {}, [row.store_id, row.runs_out_date && `runs out ${row.runs_out_date}`].filter(Boolean).join(" · "))],
      number(row.on_hand, 1),
      number(row.order_units, 1),
    ]);
    return [
      element("h2", {}, item.item_name || item.item_id),
      element("small", {}, [item.item_id, item.category, !item.available && "unavailable"].filter(Boolean).join(" · ")),
      asOf(item),
      cards(
        card("Forecast", demand || []),
        orders.length > 0 && card("Order", orders, ["Status", "In stock", "To order"]),
        card("Sales", item.sales.map((week) => [week.week_ending, [number(week.purchases), element("meter", { max, value: week.purchases, ariaHidden: "true" })]]), ["Weeks with a sale, ending", "Purchases"], "None in the last 13 weeks."),
        card("Goes with", item.related.map((other) => [itemLink(other)])),
      ),
    ];
  },

  async segment(segment) {
    const query = new URLSearchParams({ segment });
    const { count, customers } = await json(`customers?${query}`);
    const hasPrices = customers.some((row) => row.expected_spend !== null);
    const rows = customers.map((row) => [
      [link("user", row.user_id), element("small", {}, `${row.segment}, last ${row.last_order_date}`)],
      percent(row.order_probability),
      hasPrices ? money(row.expected_spend) : number(row.expected_orders, 1),
    ]);
    const download = async () => {
      const href = URL.createObjectURL(await (await get(`customers.csv?${query}`)).blob());
      element("a", { href, download: `customers ${segment || "all"}.csv` }).click();
    };
    return [
      element("h2", {}, `${number(count)} customers${segment && `: ${segment}`}`),
      count > 0 && element("p", {}, element("button", { onclick: () => download().catch(report) }, "Download them all as CSV")),
      card(count > rows.length ? `The ${rows.length} of most value` : "By value", rows, ["Customer", "Chance of an order", hasPrices ? "Expected spend" : "Expected orders"]),
    ];
  },
};

function report(error) {
  $("#status").textContent = error instanceof TypeError ? "The server does not answer." : error.message;
}

async function show() {
  const address = location.hash;
  const [kind, value] = [...new URLSearchParams(address.slice(1))][0] ?? [];
  $("#status").textContent = "";
  $("main").replaceChildren();
  try {
    if (!Object.hasOwn(views, kind)) {
      await get("users/-"); // asks for the token, if there is one
      return $("#text").focus();
    }
    const parts = await views[kind](value);
    if (address !== location.hash) return;
    $("main").replaceChildren(...parts.filter(Boolean));
    $("main").focus({ preventScroll: true });
  } catch (error) {
    report(error);
  }
}

$("#search").onsubmit = (event) => {
  event.preventDefault();
  location.hash = new URLSearchParams({ q: $("#text").value.trim() });
};
$("#login").onsubmit = (event) => {
  event.preventDefault();
  token = $("#token").value.trim().replace(/[^ -~]/g, "?"); // no header can hold those
  show();
};
addEventListener("hashchange", show);
show();
