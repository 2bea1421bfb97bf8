"""DynamoDB's JSON protocol, with no SDK between a request and a test server."""

import json
import urllib.error
import urllib.request
from decimal import Decimal

# The servers look at the form of a signature only.
AUTHORIZATION = (
    "AWS4-HMAC-SHA256 Credential=test/20270101/{region}/dynamodb/aws4_request, SignedHeaders=host, Signature=0"
)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def call(server, operation, request):
    """The name of the error, if there is one, and the reply."""
    headers = {
        "Content-Type": "application/x-amz-json-1.0",
        "X-Amz-Target": f"DynamoDB_20120810.{operation}",
        "X-Amz-Date": "20270101T000000Z",
        "Authorization": AUTHORIZATION.format(region=server.client.meta.region_name),
    }
    try:
        with DIRECT.open(urllib.request.Request(server.url, json.dumps(request).encode(), headers)) as reply:
            return None, json.load(reply)
    except urllib.error.HTTPError as error:
        if error.code >= 500:
            return "InternalServerError", {}
        reply = json.load(error)
        return reply["__type"].split("#")[-1], reply


def canonical(item):
    """Text that is equal for equal items."""

    def value(typed):
        ((kind, content),) = typed.items()
        if kind == "N":
            content = f"{Decimal(content):f}"
            content = content.rstrip("0").rstrip(".") if "." in content else content
        elif kind == "L":
            content = [value(element) for element in content]
        elif kind == "M":
            content = {name: value(inner) for name, inner in content.items()}
        elif kind in ("SS", "NS", "BS"):
            content = sorted(value({kind[0]: member})[kind[0]] for member in content)
        return {kind: content}

    return item and json.dumps(value({"M": item})["M"], sort_keys=True)
