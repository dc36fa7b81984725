"""A shop with ten planted faults. Each needs three or more requests in order, and shows in an
operation of its own. `python3 shop.py openapi` prints its OpenAPI file, with a link for each id."""

import itertools
import json
import os
import re
import sys
import traceback
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Handler = Callable[..., Any]

# The operation in which each fault shows, and the fewest requests that show it.
FAULTS = {
    "PATCH /products/{product_id}": 3,
    "POST /carts/{cart_id}/coupon": 4,
    "GET /carts/{cart_id}": 6,
    "DELETE /carts/{cart_id}/items/{item_id}": 6,
    "GET /products/{product_id}": 7,
    "GET /orders/{order_id}/invoice": 7,
    "GET /customers/{customer_id}/summary": 7,
    "POST /orders/{order_id}/ship": 8,
    "POST /orders/{order_id}/cancel": 8,
    "POST /orders/{order_id}/refunds": 8,
}


def whole(least: int, most: int | None = None) -> Json:
    return {"type": "integer", "minimum": least, **({} if most is None else {"maximum": most})}


def record(optional: bool = False, **fields: Json) -> Json:
    return {"type": "object", "properties": fields, **({} if optional else {"required": [*fields]})}


ID, COUNT, FLAG = whole(1), whole(0), {"type": "boolean"}
NAME = {"type": "string", "minLength": 1, "maxLength": 40}
STATUS = {"type": "string", "enum": ["open", "paid", "shipped", "cancelled"]}
SCHEMAS = {
    "Customer": record(id=ID, name=NAME),
    "Product": record(id=ID, name=NAME, price=COUNT, stock=COUNT, archived=FLAG),
    "Cart": record(id=ID, customer_id=ID, total=COUNT),
    "Item": record(id=ID, product_id=ID, quantity=COUNT),
    "Order": record(id=ID, status=STATUS, total=COUNT),
    "Refund": record(balance=COUNT),
    "Invoice": record(customer=NAME, total=COUNT),
    "Summary": record(orders=COUNT, average={"type": "number"}),
}
OPERATIONS: list[tuple[str, str, int, str, Json | None, Handler]] = []
TABLES: dict[str, dict[int, Json]] = {name.lower(): {} for name in SCHEMAS}
COUNTERS = {name: itertools.count(1) for name in TABLES}


class RefusedError(Exception):
    pass


def need(condition: object, status: int = 409) -> None:
    if not condition:
        raise RefusedError(status)


def add(table: str, **fields: Any) -> Json:
    number = next(COUNTERS[table])
    TABLES[table][number] = {"id": number, **fields}
    return TABLES[table][number]


def find(table: str, number: int) -> Json:
    need(number in TABLES[table], 404)
    return TABLES[table][number]


def route(name: str, reply: str = "", body: Json | None = None) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        status = 204 if not reply else 201 if handler.__name__.startswith("create") else 200
        method, path = name.split()
        OPERATIONS.append((method, path, status, reply, body, handler))
        return handler

    return register


@route("POST /customers", "Customer", record(name=NAME))
def create_customer(name: str) -> Json:
    return add("customer", name=name, orders=[])


@route("DELETE /customers/{customer_id}")
def delete_customer(customer: Json) -> None:
    del TABLES["customer"][customer["id"]]


@route("GET /customers/{customer_id}/summary", "Summary")
def summarise(customer: Json) -> Json:
    totals = [order["total"] for order in customer["orders"] if order["status"] != "cancelled"]
    # Fault: all of the orders are cancelled.
    average = sum(totals) / len(totals) if customer["orders"] else 0
    return {"orders": len(totals), "average": average}


@route("POST /products", "Product", record(name=NAME, price=whole(1, 100), stock=whole(0, 50)))
def create_product(name: str, price: int, stock: int) -> Json:
    return add("product", name=name, price=price, stock=stock, archived=False, prices=[price])


@route("GET /products/{product_id}", "Product")
def read_product(product: Json) -> Json:
    return product  # Fault: a checkout takes more than what is left of the stock.


@route("PATCH /products/{product_id}", "", record(True, price=whole(1, 100), stock=whole(0, 50)))
def change_product(product: Json, **fields: int) -> None:
    if "price" in fields:
        product["prices"].append(fields["price"])  # Fault: the product is archived.
    product.update(fields)


@route("POST /products/{product_id}/archive")
def archive_product(product: Json) -> None:
    product.update(archived=True, prices=None)


@route("DELETE /products/{product_id}")
def delete_product(product: Json) -> None:
    del TABLES["product"][product["id"]]


@route("POST /carts", "Cart", record(customer_id=ID))
def create_cart(customer_id: int) -> Json:
    return add("cart", customer_id=find("customer", customer_id)["id"], total=0, items={})


@route("GET /carts/{cart_id}", "Cart")
def read_cart(cart: Json) -> Json:
    items = (cart["items"] or {}).values()
    # Fault: a product in the cart is deleted.
    prices = [TABLES["product"][item["product_id"]]["price"] * item["quantity"] for item in items]
    return {**cart, "total": sum(prices)}


@route("POST /carts/{cart_id}/items", "Item", record(product_id=ID, quantity=whole(1, 5)))
def create_item(cart: Json, product_id: int, quantity: int) -> Json:
    product = find("product", product_id)
    need(cart["items"] is not None and not product["archived"] and product["stock"] >= quantity)
    item = add("item", cart=cart["id"], product_id=product_id, quantity=quantity)
    cart["items"][item["id"]] = item
    return item


@route("DELETE /carts/{cart_id}/items/{item_id}")
def delete_item(cart: Json, item: Json) -> None:
    need(item["cart"] == cart["id"], 404)
    del cart["items"][item["id"]]  # Fault: the cart is checked out.
    del TABLES["item"][item["id"]]


@route("POST /carts/{cart_id}/coupon", "", record(percent=whole(1, 50)))
def apply_coupon(cart: Json, percent: int) -> None:
    cart["coupon"] = f"{cart.get('coupon', 0) + percent}%"  # Fault: the cart has a coupon.


@route("POST /carts/{cart_id}/checkout", "Order")
def create_order(cart: Json) -> Json:
    need(cart["items"])
    customer = find("customer", cart["customer_id"])
    lines = [
        (find("product", one["product_id"]), one["quantity"]) for one in cart["items"].values()
    ]
    for product, quantity in lines:
        product["stock"] -= quantity
    total = sum(product["price"] * quantity for product, quantity in lines)
    cart["items"] = None
    customer["orders"].append(add("order", status="open", total=total, customer=customer["id"]))
    return find("order", customer["orders"][-1]["id"])


@route("GET /orders/{order_id}", "Order")
def read_order(order: Json) -> Json:
    return order


@route("GET /orders/{order_id}/invoice", "Invoice")
def read_invoice(order: Json) -> Json:
    name = TABLES["customer"].get(order["customer"], {}).get("name")
    return {"customer": name, "total": order["total"]}  # Fault: the customer is deleted.


@route("POST /orders/{order_id}/pay", "Order")
def pay(order: Json) -> Json:
    need(order["status"] == "open")
    order.update(status="paid", balance=order["total"], parcel=[])
    return order


@route("POST /orders/{order_id}/ship", "Order")
def ship(order: Json) -> Json:
    need("balance" in order and order["status"] != "shipped")
    order["parcel"].append("label")  # Fault: the order is paid and then cancelled.
    order["status"] = "shipped"
    return order


@route("POST /orders/{order_id}/cancel", "Order")
def cancel(order: Json) -> Json:
    need(order["status"] != "cancelled")
    if order["status"] == "shipped":
        return {**order, "status": "returned"}  # Fault: the order is shipped.
    order.update(status="cancelled", parcel=None)
    return order


@route("POST /orders/{order_id}/refunds", "Refund", record(amount=whole(1, 500)))
def refund(order: Json, amount: int) -> Json:
    need("balance" in order and amount <= order["total"])
    order["balance"] -= amount  # Fault: the refunds add up to more than the total.
    return {"balance": order["balance"]}


def fits(schema: Json, value: object) -> bool:
    if schema["type"] == "string":
        return isinstance(value, str) and schema["minLength"] <= len(value) <= schema["maxLength"]
    return type(value) is int and schema["minimum"] <= value <= schema.get("maximum", value)


def arguments(schema: Json | None, text: bytes) -> Json:
    if not schema:
        return {}
    try:
        given = json.loads(text)
    except ValueError:
        given = None
    need(isinstance(given, dict) and set(schema.get("required", [])) <= set(given), 400)
    fields = {name: given[name] for name in schema["properties"] if name in given}
    need(all(fits(schema["properties"][name], value) for name, value in fields.items()), 400)
    return fields


ROUTES = {
    re.compile(re.sub(r"\{(\w+)_id\}", r"(?P<\1>[0-9]{1,30})", " ".join(one[:2]))): one[2:]
    for one in OPERATIONS
}


def answer(request: str, text: bytes) -> tuple[int, Json | None]:
    for pattern, (status, reply, body, handler) in ROUTES.items():
        if found := pattern.fullmatch(request):
            entities = [find(table, int(number)) for table, number in found.groupdict().items()]
            result = handler(*entities, **arguments(body, text))
            return status, {
                key: result[key] for key in SCHEMAS[reply]["properties"]
            } if reply else None
    raise RefusedError(404)


class Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self) -> None:
        text = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, result = answer(f"{self.command} {self.path.partition('?')[0]}", text)
        except RefusedError as refusal:
            status, result = refusal.args[0], {"error": "refused"}
        except (ArithmeticError, AttributeError, KeyError, TypeError):
            traceback.print_exc()
            status, result = 500, {"error": "internal error"}
        body = b"" if result is None else json.dumps(result).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def __getattr__(self, name: str) -> Handler:
        if name.startswith("do_"):
            return self.serve
        raise AttributeError(name)

    def log_message(self, *_: Any) -> None:
        pass


def content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def links(schema: str) -> Json:
    """From the reply that makes an entity to each operation that takes its id."""
    name, found = f"{schema.lower()}_id", {}
    for _, path, _, _, body, handler in OPERATIONS:
        link: Json = {"operationId": handler.__name__}
        if f"{{{name}}}" in path:
            parents = {one: f"$request.path.{one}" for one in re.findall(r"\{(\w+)\}", path)}
            own = {name: "$response.body#/id"}
            link["parameters"] = {**parents, **own} if path.endswith(f"{{{name}}}") else own
        elif body and name in body["properties"]:
            link["requestBody"] = {name: "$response.body#/id"}
        if len(link) > 1:
            found[handler.__name__] = link
    return found


def openapi() -> Json:
    paths: dict[str, Json] = {}
    for method, path, status, reply, body, handler in OPERATIONS:
        success = content({"$ref": f"#/components/schemas/{reply}"}) if reply else {}
        success |= {"links": links(reply)} if status == 201 else {}
        names = re.findall(r"\{(\w+)\}", path)
        paths.setdefault(path, {})[method.lower()] = {
            "operationId": handler.__name__,
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": ID} for name in names
            ],
            **({"requestBody": {"required": True, **content(body)}} if body else {}),
            "responses": {
                str(status): {"description": "done", **success},
                "4XX": {"description": "refused", **content(record(error=NAME))},
            },
        }
    info = {"title": "shop", "version": "1"}
    return {"openapi": "3.0.3", "info": info, "paths": paths, "components": {"schemas": SCHEMAS}}


if __name__ == "__main__":
    if sys.argv[1:] == ["openapi"]:
        print(json.dumps(openapi(), indent=1))
    else:
        ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop).serve_forever()
