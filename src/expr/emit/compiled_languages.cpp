#include "expr/emit/syntax.h"

namespace prejoin {

const Syntax java_syntax{
    .bytes = R"(SdkBytes.fromByteArray(Base64.getDecoder().decode("@base64@")))",
    .s = "AttributeValue.fromS(@x@)",
    .n = "AttributeValue.fromN(@x@)",
    .b = "AttributeValue.fromB(@x@)",
    .boolean = "AttributeValue.fromBool(@x@)",
    .null = "AttributeValue.fromNul(true)",
    .list = "AttributeValue.fromL(List.of(@x@))",
    .map = "AttributeValue.fromM(Map.ofEntries(@x@))",
    .ss = "AttributeValue.fromSs(List.of(@x@))",
    .ns = "AttributeValue.fromNs(List.of(@x@))",
    .bs = "AttributeValue.fromBs(List.of(@x@))",
    .entry = "Map.entry(@key@, @x@)",
    .member = ".@name@(@x@)",
    .member_separator = "",
    .names = "Map.ofEntries(\n    @x@)",
    .attributes = "Map.ofEntries(\n    @x@)",
    .part = "@Item@.builder().@name@(@Name@.builder()\n    @x@\n    .build()).build()",
    .parts = ".transactItems(\n    @x@)",
    .request = "var request@n@ = @Name@Request.builder()\n    @x@\n    .build();",
    .write = "client.@name@(request@n@);",
    .get = R"(var reply@n@ = client.getItem(request@n@);
if (reply@n@.hasItem()) items.add(reply@n@.item());)",
    .transact_get = R"(for (var response : client.transactGetItems(request).responses()) {
    if (response != null && response.hasItem()) items.add(response.item());
})",
    .pages = R"(for (var item : client.@name@Paginator(request@n@).items()) {
    items.add(item);
    if (items.size() == @limit@) break;
})",
    .program = R"(import java.util.*;
import software.amazon.awssdk.core.SdkBytes;@uses_binary@
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.*;

public class Main {
    public static void main(String[] args) {
        try (var client = DynamoDbClient.create()) {
            var items = new ArrayList<Map<String, AttributeValue>>();@reads@
            @x@
            items.forEach(System.out::println);@reads@
        }
    }
})",
};

const Syntax kotlin_syntax{
    .interpolation_marks = "$",
    .bytes = R"(Base64.getDecoder().decode("@base64@"))",
    .s = "AttributeValue.S(@x@)",
    .n = "AttributeValue.N(@x@)",
    .b = "AttributeValue.B(@x@)",
    .boolean = "AttributeValue.Bool(@x@)",
    .null = "AttributeValue.Null(true)",
    .list = "AttributeValue.L(listOf(@x@))",
    .map = "AttributeValue.M(mapOf(@x@))",
    .ss = "AttributeValue.Ss(listOf(@x@))",
    .ns = "AttributeValue.Ns(listOf(@x@))",
    .bs = "AttributeValue.Bs(listOf(@x@))",
    .entry = "@key@ to @x@",
    .member = "@name@ = @x@",
    .member_separator = "",
    .names = "mapOf(\n    @x@,\n)",
    .attributes = "mapOf(\n    @x@,\n)",
    .part = "@Item@ {\n    @name@ = @Name@ {\n        @x@\n    }\n}",
    .parts = "transactItems = listOf(\n    @x@,\n)",
    .request = "val request@n@ = @Name@Request {\n    @x@\n}",
    .write = "client.@name@(request@n@)",
    .get = "client.getItem(request@n@).item?.let { items.add(it) }",
    .transact_get = "client.transactGetItems(request).responses.orEmpty().mapNotNullTo(items) { it.item }",
    .pages = R"(client.@name@Paginated(request@n@).items()
    .take(@limit@)
    .toList(items))",
    .program = R"(import aws.sdk.kotlin.services.dynamodb.DynamoDbClient
import aws.sdk.kotlin.services.dynamodb.model.*
import aws.sdk.kotlin.services.dynamodb.paginators.*@paged@
import java.util.Base64@uses_binary@
import kotlinx.coroutines.flow.*@paged@

suspend fun main() {
    DynamoDbClient.fromEnvironment().use { client ->
        val items = mutableListOf<Map<String, AttributeValue>>()@reads@
        @x@
        items.forEach(::println)@reads@
    }
})",
};

const Syntax go_syntax{
    .bytes = "[]byte{@decimals@}",
    .s = "&types.AttributeValueMemberS{Value: @x@}",
    .n = "&types.AttributeValueMemberN{Value: @x@}",
    .b = "&types.AttributeValueMemberB{Value: @x@}",
    .boolean = "&types.AttributeValueMemberBOOL{Value: @x@}",
    .null = "&types.AttributeValueMemberNULL{Value: true}",
    .list = "&types.AttributeValueMemberL{Value: []types.AttributeValue{@x@}}",
    .map = "&types.AttributeValueMemberM{Value: map[string]types.AttributeValue{@x@}}",
    .ss = "&types.AttributeValueMemberSS{Value: []string{@x@}}",
    .ns = "&types.AttributeValueMemberNS{Value: []string{@x@}}",
    .bs = "&types.AttributeValueMemberBS{Value: [][]byte{@x@}}",
    .member = "@Name@: @x@",
    .text = "aws.String(@x@)",
    .flag = "aws.Bool(@x@)",
    .count = "aws.Int32(@x@)",
    .names = "map[string]string{\n\t@x@,\n}",
    .attributes = "map[string]types.AttributeValue{\n\t@x@,\n}",
    .part = "{@Name@: &types.@Name@{\n\t@x@,\n}}",
    .parts = "TransactItems: []types.@Item@{\n\t@x@,\n}",
    .request = "request@n@ := &dynamodb.@Name@Input{\n\t@x@,\n}",
    .write = "if _, err := client.@Name@(ctx, request@n@); err != nil {\n\tlog.Fatal(err)\n}",
    .get = R"(reply@n@, err := client.GetItem(ctx, request@n@)
if err != nil {
	log.Fatal(err)
}
if reply@n@.Item != nil {
	items = append(items, reply@n@.Item)
})",
    .transact_get = R"(reply, err := client.TransactGetItems(ctx, request)
if err != nil {
	log.Fatal(err)
}
for _, response := range reply.Responses {
	if response.Item != nil {
		items = append(items, response.Item)
	}
})",
    .pages = R"(for pages := dynamodb.New@Name@Paginator(client, request@n@); pages.HasMorePages(); {
	page, err := pages.NextPage(ctx)
	if err != nil {
		log.Fatal(err)
	}
	items = append(items, page.Items...)
	if len(items) >= @limit@ {
		items = items[:@limit@]
		break@limited@
	}@limited@
})",
    .program = R"(package main

import (
	"context"
	"encoding/json"@reads@
	"log"
	"os"@reads@

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
)

func main() {
	ctx := context.Background()
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		log.Fatal(err)
	}
	client := dynamodb.NewFromConfig(settings)
	var items []map[string]types.AttributeValue@reads@

	@x@
@reads@
	for _, item := range items {@reads@
		json.NewEncoder(os.Stdout).Encode(item)@reads@
	}@reads@
})",
};

const Syntax dotnet_syntax{
    .bytes = R"(new MemoryStream(Convert.FromBase64String("@base64@")))",
    .s = "new AttributeValue { S = @x@ }",
    .n = "new AttributeValue { N = @x@ }",
    .b = "new AttributeValue { B = @x@ }",
    .boolean = "new AttributeValue { BOOL = @x@ }",
    .null = "new AttributeValue { NULL = true }",
    .list = "new AttributeValue { L = [@x@] }",
    .map = "new AttributeValue { M = new() { @x@ } }",
    .ss = "new AttributeValue { SS = [@x@] }",
    .ns = "new AttributeValue { NS = [@x@] }",
    .bs = "new AttributeValue { BS = [@x@] }",
    .entry = "[@key@] = @x@",
    .member = "@Name@ = @x@",
    .names = "new()\n{\n    @x@,\n}",
    .attributes = "new()\n{\n    @x@,\n}",
    .part = "new @Item@\n{\n    @Name@ = new @Name@\n    {\n        @x@,\n    },\n}",
    .parts = "TransactItems =\n[\n    @x@,\n]",
    .request = "var request@n@ = new @Name@Request\n{\n    @x@,\n};",
    .write = "await client.@Name@Async(request@n@);",
    .get = R"(var reply@n@ = await client.GetItemAsync(request@n@);
if (reply@n@.Item != null) items.Add(reply@n@.Item);)",
    .transact_get = R"(var reply = await client.TransactGetItemsAsync(request);
items.AddRange(reply.Responses.Where(response => response?.Item != null).Select(response => response.Item));)",
    .pages = R"(await foreach (var page in client.Paginators.@Name@(request@n@).Responses)
{
    items.AddRange(page.Items ?? []);
    if (items.Count >= @limit@) break;
})",
    .program = R"(using Amazon.DynamoDBv2;
using Amazon.DynamoDBv2.DocumentModel;@reads@
using Amazon.DynamoDBv2.Model;

using var client = new AmazonDynamoDBClient();
var items = new List<Dictionary<string, AttributeValue>>();@reads@

@x@
items = items.Take(@limit@).ToList();
@reads@
foreach (var item in items) Console.WriteLine(Document.FromAttributeMap(item).ToJson());@reads@
)",
};

const Syntax rust_syntax{
    .code_point = "\\u{@x@}",
    .string = "@x@.into()",
    .number = "@x@.into()",
    .bytes = R"(Blob::new(b"@hex@".to_vec()))",
    .s = "AttributeValue::S(@x@)",
    .n = "AttributeValue::N(@x@)",
    .b = "AttributeValue::B(@x@)",
    .boolean = "AttributeValue::Bool(@x@)",
    .null = "AttributeValue::Null(true)",
    .list = "AttributeValue::L(vec![@x@])",
    .map = "AttributeValue::M(HashMap::from([@x@]))",
    .ss = "AttributeValue::Ss(vec![@x@])",
    .ns = "AttributeValue::Ns(vec![@x@])",
    .bs = "AttributeValue::Bs(vec![@x@])",
    .entry = "(@key@.into(), @x@)",
    .member = ".@name_snake@(@x@)",
    .member_separator = "",
    .member_per_entry = ".@name_snake@(@key@, @x@)",
    .part = ".transact_items(@Item@::builder().@name_snake@(@Name@::builder()\n    @x@\n    .build()?).build())",
    .part_separator = "",
    .parts = "@x@",
    .request = "let request = client\n    .@name_snake@()\n    @x@;",
    .write = "request.send().await?;",
    .get = "items.extend(request.send().await?.item);",
    .transact_get = R"(let responses = request.send().await?.responses.unwrap_or_default();
items.extend(responses.into_iter().filter_map(|response| response.item));)",
    .pages = R"(let mut stream = request.into_paginator().items().send();
while let Some(item) = stream.next().await {
    items.push(item?);
    if items.len() == @limit@ {
        break;@limited@
    }@limited@
})",
    .program = R"(use aws_sdk_dynamodb::primitives::Blob;@uses_binary@
use aws_sdk_dynamodb::types::*;@uses_values@
use std::collections::HashMap;@uses_map@

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = aws_config::load_defaults(aws_config::BehaviorVersion::latest()).await;
    let client = aws_sdk_dynamodb::Client::new(&config);
    let mut items = Vec::new();@reads@

    @x@

    items.iter().for_each(|item| println!("{item:?}"));@reads@
    Ok(())
})",
};

const Syntax cpp_syntax{
    .text_with_nul = "Aws::String(@x@, @length@)",
    .bytes = R"(Aws::Utils::HashingUtils::Base64Decode("@base64@"))",
    .s = "AttributeValue().SetS(@x@)",
    .n = "AttributeValue().SetN(Aws::String(@x@))",
    .b = "AttributeValue().SetB(@x@)",
    .boolean = "AttributeValue().SetBool(@x@)",
    .null = "AttributeValue().SetNull(true)",
    .list = "AttributeValue().SetL({@x@})",
    .map = "AttributeValue().SetM({@x@})",
    .ss = "AttributeValue().SetSS({@x@})",
    .ns = "AttributeValue().SetNS({@x@})",
    .bs = "AttributeValue().SetBS({@x@})",
    .element = "std::make_shared<AttributeValue>(@x@)",
    .entry = "{@key@, @x@}",
    .member = ".With@Name@(@x@)",
    .member_separator = "",
    .member_per_entry = ".Add@Name@(@key@, @x@)",
    .part = ".AddTransactItems(@Item@().With@Name@(@Name@()\n    @x@))",
    .part_separator = "",
    .parts = "@x@",
    .request = "auto request@n@ = @Name@Request()\n    @x@;",
    .write = R"(const auto reply@n@ = client.@Name@(request@n@);
if (!reply@n@.IsSuccess()) return fail(reply@n@.GetError());)",
    .get = R"(const auto reply@n@ = client.GetItem(request@n@);
if (!reply@n@.IsSuccess()) return fail(reply@n@.GetError());
if (!reply@n@.GetResult().GetItem().empty()) items.push_back(reply@n@.GetResult().GetItem());)",
    .transact_get = R"(const auto reply = client.TransactGetItems(request);
if (!reply.IsSuccess()) return fail(reply.GetError());
for (const auto& response : reply.GetResult().GetResponses()) {
  if (!response.GetItem().empty()) items.push_back(response.GetItem());
})",
    .pages = R"(while (true) {
  const auto reply = client.@Name@(request@n@);
  if (!reply.IsSuccess()) return fail(reply.GetError());
  const auto& page = reply.GetResult();
  items.insert(items.end(), page.GetItems().begin(), page.GetItems().end());
  if (items.size() >= @limit@) break;
  if (page.GetLastEvaluatedKey().empty()) break;
  request@n@.SetExclusiveStartKey(page.GetLastEvaluatedKey());
})",
    .program = R"(#include <aws/core/Aws.h>
#include <aws/core/utils/HashingUtils.h>@uses_binary@
#include <aws/dynamodb/DynamoDBClient.h>
#include <aws/dynamodb/model/@Name@Request.h>

#include <iostream>

using namespace Aws::DynamoDB::Model;

static int fail(const Aws::DynamoDB::DynamoDBError& error) {
  std::cerr << error.GetMessage() << '\n';
  return 1;
}

static int run() {
  const Aws::DynamoDB::DynamoDBClient client;
  Aws::Vector<Aws::Map<Aws::String, AttributeValue>> items;@reads@

  @x@
  if (items.size() > @limit@) items.resize(@limit@);

  for (const auto& item : items) {@reads@
    for (const auto& [name, value] : item) std::cout << name << ": " << value.SerializeAttribute() << '\n';@reads@
  }@reads@
  return 0;
}

int main() {
  const Aws::SDKOptions options;
  Aws::InitAPI(options);
  const int status = run();
  Aws::ShutdownAPI(options);
  return status;
})",
};

}  // namespace prejoin
