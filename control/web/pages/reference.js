// The API's reference, from its OpenAPI document.
import { copyButton } from "../core/actions.js";
import { get } from "../core/api.js";
import { anchor, badge, box, card, code, faint, h, heading, table } from "../core/dom.js";

/** @typedef {import("../core/api.js").Item} Item */

/**
 * @param {string} [text] Markdown, of which only code is used.
 * @returns {HTMLElement}
 */
function prose(text = "") {
  return h("p", {}, ...text.split("`").map((part, at) => (at % 2 === 1 ? code(part) : part)));
}

class Reference {
  #schemas;

  /** @param {Item} schemas */
  constructor(schemas) {
    this.#schemas = schemas;
  }

  /**
   * @param {Item} schema
   * @returns {Item} Without a reference, and without the alternative of a null.
   */
  #resolved(schema) {
    const options = schema.oneOf?.filter((/** @type {Item} */ option) => option.type !== "null");
    if (options?.length === 1) return this.#resolved(options[0]);
    const { $ref, ...own } = schema;
    return $ref
      ? {
          ...this.#resolved(this.#schemas[$ref.split("/").pop()]),
          ...own,
          title: $ref.split("/").pop(),
        }
      : schema;
  }

  /**
   * @param {Item} given
   * @returns {string}
   */
  #type(given) {
    const schema = this.#resolved(given);
    if (schema.enum) return schema.enum.filter(Boolean).join(" | ");
    if (schema.oneOf) {
      return schema.oneOf.map((/** @type {Item} */ option) => this.#type(option)).join(" or ");
    }
    const type = [schema.type ?? "object"]
      .flat()
      .filter((name) => name !== "null")
      .join(" or ");
    if (type === "array") return `list of ${this.#type(schema.items ?? {})}`;
    return schema.format === "date-time"
      ? "time (RFC 3339)"
      : (type === "object" && schema.title) || type;
  }

  /**
   * @param {Item} given
   * @returns {Item[]} In the form of parameters.
   */
  #members(given) {
    const { properties = {}, required = [], allOf = [] } = this.#resolved(given);
    const own = Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "body",
      schema,
      required: required.includes(name),
      description: schema.description ?? this.#resolved(schema).description,
    }));
    return [...allOf.flatMap((/** @type {Item} */ part) => this.#members(part)), ...own];
  }

  /**
   * @param {string} title
   * @param {Item[]} members
   * @returns {HTMLElement | false}
   */
  #table(title, members) {
    const row = (/** @type {Item} */ it) => [
      box("", code(it.name), " ", it.required && title === "Takes" && badge("required")),
      this.#type(it.schema),
      it.in,
      prose(it.description),
    ];
    return members.length > 0 && table([title, "Type", "In", "Meaning"], members.map(row), "");
  }

  /**
   * @param {string} method
   * @param {string} path
   * @param {Item} [content] The media of its body.
   * @returns {string} A command that calls it.
   */
  #example(method, path, content = {}) {
    const json = content["application/json"];
    const sample = (/** @type {Item} */ { name, schema }) => {
      const { example, examples, enum: values, type } = this.#resolved(schema);
      return [
        name,
        example ?? examples?.[0] ?? values?.[0] ?? (type === "array" ? [] : name.toUpperCase()),
      ];
    };
    let body = "";
    if (json) {
      const shown = this.#members(json.schema).filter(
        ({ required, schema }) => required || schema.example || schema.examples,
      );
      body = ` \\\n  -d '${JSON.stringify(Object.fromEntries(shown.map(sample)))}'`;
    } else if (Object.keys(content).length > 0) {
      body = " \\\n  --data-binary @FILE";
    }
    const url = location.origin + path.replace(/\{(\w+)\}/g, (_, name) => name.toUpperCase());
    return `curl -X ${method} ${url} \\\n  -H "Authorization: Bearer $CAROM_API_KEY"${body}`;
  }

  /**
   * @param {Item} operation With its `method` and its `path`.
   * @returns {import("../core/dom.js").Child[]}
   */
  #details({ method, path, description, parameters = [], requestBody, responses }) {
    const inJson = (/** @type {Item | undefined} */ holder) => {
      const json = holder?.content?.["application/json"];
      return json ? this.#members(json.schema) : [];
    };
    const command = this.#example(method, path, requestBody?.content);
    return [
      description && prose(description),
      box(
        "row apart",
        h("pre", {}, code(command)),
        copyButton(command, `the command for ${method} ${path}`),
      ),
      this.#table("Takes", [...parameters, ...inJson(requestBody)]),
      table(
        ["Answers", "When"],
        Object.entries(responses).map(([status, response]) => [
          status,
          prose(response.description),
        ]),
        "",
      ),
      this.#table("Gives", inJson(Object.values(responses)[0])),
    ];
  }

  /**
   * @param {Item} operation
   * @returns {HTMLElement}
   */
  entry(operation) {
    const role =
      operation.security.find((/** @type {Item} */ need) => need.key)?.key[0] ?? "anyone";
    const summary = h(
      "summary",
      {},
      badge(operation.method, "good"),
      " ",
      code(operation.path),
      ` ${operation.summary} `,
      badge(role),
    );
    const element = h("details", {}, summary);
    element.addEventListener(
      "toggle",
      () => element.append(box("stack", ...this.#details(operation))),
      { once: true },
    );
    return element;
  }
}

/** @returns {Promise<import("../main.js").Page>} */
export async function referencePage() {
  const { paths, components } = await get("openapi.json");
  const reference = new Reference(components.schemas);
  const operations = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
  const topics = [...new Set(["links", ...operations.map((operation) => operation.tags[0])])];
  const topicCard = (/** @type {string} */ topic) =>
    card(
      topic[0].toUpperCase() + topic.slice(1),
      ...operations
        .filter((it) => it.tags[0] === topic)
        .map((operation) => reference.entry(operation)),
    );
  const intro = card(
    "",
    h(
      "p",
      {},
      "Send a key as ",
      code("Authorization: Bearer KEY"),
      ". Clients can be generated from ",
      anchor("/api/v1/openapi.json", "openapi.json"),
      ".",
    ),
    faint(
      "Each operation shows the role that it needs. An editor can do what a reader can, and an admin can do anything.",
    ),
  );
  return { content: [heading("API", ""), intro, ...topics.map(topicCard)] };
}
