// Two plots over the threshold: the share of answers that were right, and how many there are.

import { fill, h, svg } from "../../lib/dom.js";
import { number, percent, t } from "../../lib/words.js";
import { hundredths } from "./channels.js";

const TICKS = [0.2, 0.4, 0.6, 0.8, 1];
const HANDLE_REACH = 0.145; // it would half cover a tick that is nearer

/** `choose` is called with a threshold. `show(data, point)` draws the pilot at that point. */
export function thresholdPlot(choose) {
  const slider = h("input", {
    type: "range",
    max: 1,
    step: 0.01,
    "aria-label": t("pilot.threshold"),
    oninput: () => choose(slider.valueAsNumber),
  });
  const drawing = h(".drawing", { "aria-hidden": "true" });
  const handle = h(".handle", { "aria-hidden": "true" });
  // The slider is transparent and covers the plots, so they can be dragged, tapped and keyed.
  const element = h(".threshold-plot", drawing, handle, slider);

  function show({ curve, questions }, point) {
    const lowest = curve[0].threshold;
    const across = (threshold) => (threshold - lowest) / (1 - lowest);
    const shareRight = (each) => each.right / each.marked;
    const shareAnswered = (each) => each.answered / Math.max(questions.length, 1);
    const marked = curve.filter((each) => each.marked > 0);
    const steps = (points, height) =>
      points.flatMap((each) => {
        const y = 100 - 100 * height(each);
        const edges = [each.threshold - 0.005, each.threshold + 0.005];
        return edges.map((edge) => `${100 * Math.min(Math.max(across(edge), 0), 1)},${y}`);
      });
    const between = (points, lower, upper) =>
      svg("polygon", { points: [...steps(points, upper), ...steps(points, lower).reverse()] });
    const line = (points, height, kind = "") =>
      svg(`polyline${kind}`, { points: steps(points, height) });
    const checked = marked.filter((each) => each.marked === each.answered);
    const dots = questions
      .filter(({ answer }) => answer?.confidence >= lowest)
      .map(({ answer, mark }, index) =>
        h(`i.${toneOf(mark)}`, { "--x": across(answer.confidence), "--row": index % 2 }),
      );

    fill(
      drawing,
      pane(
        ".good.tall",
        [t("pilot.plot.right"), h("span.key", t("pilot.plot.band"))],
        [percent(1), percent(0.5), percent(0)],
        [
          between(
            marked,
            (each) => each.low,
            (each) => each.high,
          ),
          line(marked, shareRight, ".partly"),
          line(checked, shareRight),
        ],
        point.marked > 0 && h("b", { "--y": shareRight(point) }),
        marked.length === 0 && h("p.unmarked", t("pilot.plot.empty")),
      ),
      pane(
        ".cool",
        t("pilot.plot.answered"),
        [number(questions.length), number(0)],
        [between(curve, () => 0, shareAnswered), line(curve, shareAnswered)],
        h("b", { "--y": shareAnswered(point) }),
      ),
      h(".dots", dots),
      h(
        ".ticks",
        TICKS.filter((tick) => Math.abs(tick - point.threshold) > HANDLE_REACH).map((tick) =>
          h("span", { "--x": across(tick) }, hundredths(tick)),
        ),
      ),
      h("p.axis", t("pilot.plot.axis")),
    );
    element.style.setProperty("--at", across(point.threshold));
    fill(handle, h("span", hundredths(point.threshold)));
    slider.min = lowest;
    slider.value = point.threshold;
    slider.ariaValueText = summary(point);
  }

  return { element, show };
}

export function summary({ threshold, answered, marked, right }) {
  const values = { threshold: hundredths(threshold), answered, marked, right };
  return t(marked ? "pilot.summary" : "pilot.summary.unmarked", values);
}

export function toneOf(mark) {
  return mark ? (mark === "right" ? "good" : "bad") : "plain";
}

function pane(classes, title, scale, shapes, ...over) {
  return h(
    `.pane${classes}`,
    h("h3", title),
    h(
      ".area",
      h(
        ".levels",
        scale.map((text) => h("span", text)),
      ),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shapes),
      over,
    ),
  );
}
