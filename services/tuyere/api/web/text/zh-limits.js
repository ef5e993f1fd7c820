// The Chinese for limits and their alarms.

export default {
  "acknowledged earlier by {name}": "此前由 {name} 确认",
};
