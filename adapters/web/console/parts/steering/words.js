// The panes for words: synonyms, and the team's own wording.

import { ApiError, call, get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { loaded } from "../widgets.js";

export function synonymsPane() {
  const inputs = ["asked", "written"].map((name) =>
    h("input", { required: true, maxlength: 500, placeholder: t(`steer.${name}.example`) }),
  );
  const save = () => {
    const phrases = inputs.flatMap(({ value }) => value.split(/[,，、]/)).filter((p) => p.trim());
    return call("PUT", "api/admin/steering/synonyms", { body: { phrases } });
  };
  const content = h(
    ".pair",
    h("label.field", h("span", t("steer.asked")), inputs[0]),
    h("label.field", h("span", t("steer.written")), inputs[1]),
  );
  return { content, save };
}

export function wordingPane({ me }) {
  let fields = [];
  const content = loaded(async () => {
    const { wording } = await get("api/admin/steering");
    fields = wording
      .filter(({ key }) => me.writes_answers || key !== "llm.instructions")
      .map((each) => {
        const placeholder = t(`wording.${each.key}.example`);
        const input = h("textarea", { rows: 2, placeholder, disabled: each.in_file }, each.text);
        return { ...each, input };
      });
    return fields.map(({ key, input, in_file }) =>
      h(
        "fieldset",
        h("label.field", h("span", t(`wording.${key}`)), input),
        in_file && h("p.hint", t("steer.in_file", { key })),
      ),
    );
  });
  const save = async () => {
    const changed = fields.filter(({ input, text }) => input.value !== text);
    if (!changed.length) throw new ApiError(t("steer.unchanged"), "invalid");
    for (const field of changed) {
      const body = { key: field.key, text: field.input.value };
      await call("PUT", "api/admin/steering/wording", { body });
      field.text = body.text;
    }
  };
  return { content, save };
}
