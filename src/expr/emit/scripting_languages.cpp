#include "expr/emit/syntax.h"

namespace prejoin {
namespace {

constexpr Syntax json_base{
    .bytes = R"("@base64@")",
    .s = R"({"S": @x@})",
    .n = R"({"N": @x@})",
    .b = R"({"B": @x@})",
    .boolean = R"({"BOOL": @x@})",
    .null = R"({"NULL": true})",
    .list = R"({"L": [@x@]})",
    .map = R"({"M": {@x@}})",
    .ss = R"({"SS": [@x@]})",
    .ns = R"({"NS": [@x@]})",
    .bs = R"({"BS": [@x@]})",
    .member = R"("@Name@": @x@)",
    .names = "{\n  @x@\n}",
    .attributes = "{\n  @x@\n}",
    .part = "{\n  \"@Name@\": {\n    @x@\n  }\n}",
    .parts = "\"TransactItems\": [\n  @x@\n]",
    .request = "{\n  @x@\n}",
};

constexpr Syntax javascript_base{
    .bytes = "Uint8Array.of(@decimals@)",
    .s = "{ S: @x@ }",
    .n = "{ N: @x@ }",
    .b = "{ B: @x@ }",
    .boolean = "{ BOOL: @x@ }",
    .null = "{ NULL: true }",
    .list = "{ L: [@x@] }",
    .map = "{ M: { @x@ } }",
    .ss = "{ SS: [@x@] }",
    .ns = "{ NS: [@x@] }",
    .bs = "{ BS: [@x@] }",
    .proto_entry = "[@key@]: @x@",
    .member = "@Name@: @x@",
    .names = "{\n  @x@,\n}",
    .attributes = "{\n  @x@,\n}",
    .part = "{\n  @Name@: {\n    @x@,\n  },\n}",
    .parts = "TransactItems: [\n  @x@,\n]",
    .request = "const request@n@ = {\n  @x@,\n};",
    .write = "await client.send(new @Name@Command(request@n@));",
    .get = R"(const reply@n@ = await client.send(new GetItemCommand(request@n@));
if (reply@n@.Item) items.push(reply@n@.Item);)",
    .transact_get = R"(const reply = await client.send(new TransactGetItemsCommand(request));
for (const { Item } of reply.Responses) if (Item) items.push(Item);)",
    .pages = R"(for await (const page of paginate@Name@({ client }, request@n@)) {
  for (const item of page.Items) items.push(item);
  if (items.length >= @limit@) break;
})",
    .program = R"(import { DynamoDBClient, @Name@Command } from "@aws-sdk/client-dynamodb";@unpaged@
import { DynamoDBClient, paginate@Name@ } from "@aws-sdk/client-dynamodb";@paged@

const client = new DynamoDBClient({});
const items = [];@reads@

@x@
items.splice(@limit@);
@reads@
for (const item of items) console.dir(item, { depth: null });@reads@
)",
};

}  // namespace

const Syntax json_syntax = json_base;
const Syntax javascript_syntax = javascript_base;

const Syntax document_client_syntax = [] {
  Syntax syntax = javascript_base;
  syntax.number = "NumberValue.from(@x@)";
  syntax.short_number = syntax.s = syntax.n = syntax.b = syntax.boolean = "@x@";
  syntax.null = "null";
  syntax.list = "[@x@]";
  syntax.map = "{ @x@ }";
  syntax.ss = syntax.ns = syntax.bs = "new Set([@x@])";
  syntax.write = "await client.send(new @command@Command(request@n@));";
  syntax.get = R"(const reply@n@ = await client.send(new GetCommand(request@n@));
if (reply@n@.Item) items.push(reply@n@.Item);)";
  syntax.transact_get = R"(const reply = await client.send(new TransactGetCommand(request));
for (const { Item } of reply.Responses) if (Item) items.push(Item);)";
  syntax.program = R"(import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import {
  DynamoDBDocumentClient,
  NumberValue,@uses_number@
  @command@Command,@unpaged@
  paginate@Name@,@paged@
} from "@aws-sdk/lib-dynamodb";

// wrapNumbers keeps the digits that a JavaScript number would round.
const client = DynamoDBDocumentClient.from(new DynamoDBClient({}), { unmarshallOptions: { wrapNumbers: true } });
const items = [];@reads@

@x@
items.splice(@limit@);
@reads@
for (const item of items) console.dir(item, { depth: null });@reads@
)";
  return syntax;
}();

const Syntax python_syntax = [] {
  Syntax syntax = json_base;
  syntax.bytes = R"(b"@hex@")";
  syntax.yes = "True";
  syntax.no = "False";
  syntax.null = R"({"NULL": True})";
  syntax.names = syntax.attributes = "{\n    @x@,\n}";
  syntax.part = "{\n    \"@Name@\": {\n        @x@,\n    },\n}";
  syntax.parts = "\"TransactItems\": [\n    @x@,\n]";
  syntax.request = "request = {\n    @x@,\n}";
  syntax.write = "client.@name_snake@(**request)";
  syntax.get = R"(reply = client.get_item(**request)
if "Item" in reply:
    items.append(reply["Item"]))";
  syntax.transact_get = R"(reply = client.transact_get_items(**request)
items += [response["Item"] for response in reply["Responses"] if "Item" in response])";
  syntax.pages = R"(for page in client.get_paginator("@name_snake@").paginate(**request):
    items += page["Items"]
    if len(items) >= @limit@:
        break@limited@
)";
  syntax.program = R"(import boto3

client = boto3.client("dynamodb")
items = []@reads@

@x@
del items[@limit@:]
@reads@
for item in items:@reads@
    print(item)@reads@
)";
  return syntax;
}();

const Syntax php_syntax{
    .code_point = "\\u{@x@}",
    .interpolation_marks = "$",
    .bytes = R"(base64_decode("@base64@"))",
    .s = R"(["S" => @x@])",
    .n = R"(["N" => @x@])",
    .b = R"(["B" => @x@])",
    .boolean = R"(["BOOL" => @x@])",
    .null = R"(["NULL" => true])",
    .list = R"(["L" => [@x@]])",
    .map = R"(["M" => [@x@]])",
    .ss = R"(["SS" => [@x@]])",
    .ns = R"(["NS" => [@x@]])",
    .bs = R"(["BS" => [@x@]])",
    .entry = "@key@ => @x@",
    .member = R"("@Name@" => @x@)",
    .names = "[\n    @x@,\n]",
    .attributes = "[\n    @x@,\n]",
    .part = "[\n    \"@Name@\" => [\n        @x@,\n    ],\n]",
    .parts = "\"TransactItems\" => [\n    @x@,\n]",
    .request = "$request = [\n    @x@,\n];",
    .write = "$client->@name@($request);",
    .get = R"($reply = $client->getItem($request);
if (isset($reply["Item"])) {
    $items[] = $reply["Item"];
})",
    .transact_get = R"($items = array_column($client->transactGetItems($request)["Responses"], "Item");)",
    .pages = R"(foreach ($client->getPaginator("@Name@", $request) as $page) {
    array_push($items, ...$page["Items"]);
    if (count($items) >= @limit@) break;
})",
    .program = R"(<?php

require "vendor/autoload.php";

$client = new Aws\DynamoDb\DynamoDbClient([]);
$items = [];@reads@

@x@
$items = array_slice($items, 0, @limit@);
@reads@
print_r($items);@reads@
)",
};

const Syntax ruby_syntax{
    .interpolation_marks = "#",
    .bytes = R"("@base64@".unpack1("m"))",
    .s = "{ s: @x@ }",
    .n = "{ n: @x@ }",
    .b = "{ b: @x@ }",
    .boolean = "{ bool: @x@ }",
    .null = "{ null: true }",
    .list = "{ l: [@x@] }",
    .map = "{ m: { @x@ } }",
    .ss = "{ ss: [@x@] }",
    .ns = "{ ns: [@x@] }",
    .bs = "{ bs: [@x@] }",
    .entry = "@key@ => @x@",
    .member = "@name_snake@: @x@",
    .names = "{\n  @x@\n}",
    .attributes = "{\n  @x@\n}",
    .part = "{\n  @name_snake@: {\n    @x@\n  }\n}",
    .parts = "transact_items: [\n  @x@\n]",
    .request = "request = {\n  @x@\n}",
    .write = "client.@name_snake@(request)",
    .get = "items.concat([client.get_item(request).item].compact)",
    .transact_get = "items.concat(client.transact_get_items(request).responses.filter_map(&:item))",
    .pages = R"(client.@name_snake@(request).each do |page|
  items.concat(page.items)
  break if items.size >= @limit@
end)",
    .program = R"(require "aws-sdk-dynamodb"

# Typed values keep numbers, sets and binary exactly as they are.
client = Aws::DynamoDB::Client.new(simple_attributes: false)
items = []@reads@

@x@
items = items.first(@limit@)
@reads@
items.each { |item| p item.transform_values(&:to_h) }@reads@
)",
};

}  // namespace prejoin
