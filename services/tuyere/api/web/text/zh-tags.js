// Chinese for calculated tags.

export default {
  "No value: this furnace has no {tags}.": "没有数值：本高炉缺少 {tags}。",
};
