// The API's reference, built from its OpenAPI description.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { card, heading, table, withCode } from "../parts/widgets.js";

export async function docsView({ signal }) {
  const { paths, components } = await get("openapi.json", {}, signal);
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      path,
      method: method.toUpperCase(),
      ...operation,
    })),
  );
  const groups = Map.groupBy(operations, (operation) => operation.tags[0]);
  return h(
    ".sheet.stack",
    heading(t("nav.docs"), t("docs.text"), h("a.button", { href: "openapi.json" }, "openapi.json")),
    [...groups].map(([name, inside]) =>
      card(
        name,
        h(
          "div",
          inside.map((each) => route(each, components.schemas)),
        ),
      ),
    ),
  );
}

function route({ method, path, description, parameters = [], requestBody, responses }, schemas) {
  const json = (part) => part?.content?.["application/json"]?.schema;
  const success = Object.entries(responses).find(([status]) => status < 300);
  const parameterRows = parameters.map((each) => field(each.name, each.schema, each.required));
  const parts = {
    [t("docs.parameters")]: parameterRows,
    [t("docs.body")]: fields(json(requestBody), schemas),
    [t("docs.response", { status: success[0] })]: fields(json(success[1]), schemas),
  };
  return h(
    "details.route",
    h(
      "summary",
      h("span.method", method),
      h("code", path),
      h("span.hint", description.split(/(?<=\.)\s/)[0].replaceAll("`", "")),
    ),
    h("p", withCode(description)),
    Object.entries(parts).map(
      ([name, rows]) => rows.length > 0 && table([name, t("docs.type"), ""], rows),
    ),
    h("p.hint", t("docs.statuses", { list: Object.keys(responses).join(", ") })),
  );
}

/** A row for each field, followed by rows for its nested fields. */
function fields(schema, schemas, prefix = "") {
  const name = (schema?.items ?? schema)?.$ref?.split("/").pop();
  if (!name || prefix.split(".").length > 2) return [];
  const { properties = {}, required = [] } = schemas[name];
  return Object.entries(properties).flatMap(([key, inner]) => [
    field(prefix + key, inner, required.includes(key)),
    ...fields(inner, schemas, `${prefix}${key}.`),
  ]);
}

function field(name, schema, required) {
  const fallback = schema.default === undefined ? "?" : ` = ${JSON.stringify(schema.default)}`;
  return [
    h("code", name),
    typeOf(schema) + (required ? "" : fallback),
    withCode(schema.description ?? ""),
  ];
}

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" | ");
  if (schema.enum) return schema.enum.join(" | ");
  return schema.items ? `[${typeOf(schema.items)}]` : schema.type;
}
