export const formatNumber = (value) => (value == null ? "–" : value.toLocaleString("en"));

/** Format `fraction` as a percentage with `digits` decimals: 0.8234 becomes "82.3%". */
export const formatPercent = (fraction, digits = 1) =>
  fraction == null ? "–" : `${(100 * fraction).toFixed(digits)}%`;

/** Format the fractions `low` and `high` as a range of percentages: "71–88". */
export const formatInterval = ([low, high]) => `${Math.round(100 * low)}–${Math.round(100 * high)}`;

/** Format `count` with the `singular` or `plural` noun, as in "3 notes". */
export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

export const formatDateTime = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Format `timestamp` as "5 min ago" within a day, and otherwise as a date and time. */
export function formatRelativeTime(timestamp) {
  const minutes = Math.floor((Date.now() - Date.parse(timestamp)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : formatDateTime(timestamp);
}
