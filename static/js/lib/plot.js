import { LabelChip } from "./chip.js";
import { html } from "./preact.js";

const COLOURS = ["#2e86ab", "#e08e0b", "#2a9d68", "#d1495b", "#8e5bd1", "#5f7d8c"];
const DASHES = [null, "6 4", "2 3"];
const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [560, 58, 14, 8, 38];

/**
 * Return round `ticks` that enclose `values`, and `toPixel`, which maps a value between `startPixel` and `endPixel`.
 */
function buildAxis(values, startPixel, endPixel) {
  const [minimum, maximum] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const roughStep = (maximum - minimum || Math.abs(maximum) || 1) / 5;
  const step = [1, 2, 5, 10]
    .map((factor) => factor * 10 ** Math.floor(Math.log10(roughStep)))
    .find((size) => size >= roughStep);
  const firstTick = Math.floor(minimum / step);
  const stepCount = Math.max(1, Math.ceil(maximum / step) - firstTick);
  return {
    ticks: Array.from({ length: stepCount + 1 }, (_, index) => Number(((firstTick + index) * step).toPrecision(12))),
    toPixel: (value) => startPixel + ((value / step - firstTick) / stepCount) * (endPixel - startPixel),
  };
}

/** @type {{label?: string, format?: (value: number) => string, include?: number[]}} */
const DEFAULT_AXIS = {};

/**
 * Render `series` as a line or scatter plot. A series is `{name, points: [[x, y, tooltip]], line, colour}`, and `line:
 * false` draws only dots. The axes `x` and `y` are `{label, format, include}`, where `include` lists values that the
 * axis must cover, such as [0, 1].
 */
export function Plot({ title, series, x = DEFAULT_AXIS, y = DEFAULT_AXIS, height = 240 }) {
  const points = series.flatMap((dataSeries) => dataSeries.points);
  const xAxis = buildAxis([...points.map((point) => point[0]), ...(x.include ?? [])], LEFT, WIDTH - RIGHT);
  const yAxis = buildAxis([...points.map((point) => point[1]), ...(y.include ?? [])], height - BOTTOM, TOP);
  const [formatX, formatY] = [x.format ?? String, y.format ?? String];
  const getColour = (index) => series[index].colour ?? COLOURS[index % COLOURS.length];
  return html`<figure class="plot stack tight">
    <svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label=${title}>
      ${yAxis.ticks.map(
        (tick) => html`
        <line class="rule" x1=${LEFT} x2=${WIDTH - RIGHT} y1=${yAxis.toPixel(tick)} y2=${yAxis.toPixel(tick)} />
        <text x=${LEFT - 7} y=${yAxis.toPixel(tick) + 4} text-anchor="end">${formatY(tick)}</text>`,
      )}
      ${xAxis.ticks.map((tick) => html`<text x=${xAxis.toPixel(tick)} y=${height - BOTTOM + 16} text-anchor="middle">${formatX(tick)}</text>`)}
      <text x=${(LEFT + WIDTH - RIGHT) / 2} y=${height - 3} text-anchor="middle">${x.label}</text>
      <text transform="translate(10 ${(height - BOTTOM) / 2}) rotate(-90)" text-anchor="middle">${y.label}</text>
      ${series.map(
        (dataSeries, index) => html`<g style=${{ "--c": getColour(index) }}>
        ${
          dataSeries.line !== false &&
          html`<polyline stroke-dasharray=${DASHES[index % DASHES.length]}
          points=${dataSeries.points.map(([xValue, yValue]) => `${xAxis.toPixel(xValue)},${yAxis.toPixel(yValue)}`).join(" ")} />`
        }
        ${
          (dataSeries.line === false || dataSeries.points.length <= 40) &&
          dataSeries.points.map(
            ([xValue, yValue, tooltip]) => html`
          <circle cx=${xAxis.toPixel(xValue)} cy=${yAxis.toPixel(yValue)} r="3"><title>${tooltip ?? `${formatX(xValue)}, ${formatY(yValue)}`}</title></circle>`,
          )
        }
      </g>`,
      )}
    </svg>
    ${
      series.length > 1 &&
      html`<figcaption class="row">
      ${series.map((dataSeries, index) => html`<${LabelChip} label=${dataSeries.name} colour=${getColour(index)} />`)}
    </figcaption>`
    }
  </figure>`;
}
