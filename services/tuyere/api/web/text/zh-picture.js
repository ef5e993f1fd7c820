// The Chinese for the picture of the furnace.

export default {
  "Picture": "炉体图",
  "There is no picture, because none of these tags is a known furnace tag.": "这些测点都不是已知的高炉测点，因此没有炉体图。",
  "Also abnormal, but not in the picture: {signals}": "另有异常未在图中显示：{signals}",
  "allowing for the wind": "已按风量折算",
  "Readings up to {time}": "数据截至 {time}",

  // The parts of the furnace
  "Top gas": "炉顶煤气",
  "Uptakes": "上升管",
  "Stock rods": "探尺",
  "throat": "炉喉",
  "Stack": "炉身",
  "stack": "炉身",
  "belly": "炉腰",
  "bosh": "炉腹",
  "Wall cooling": "炉体冷却",
  "Blast": "送风",
  "Hot blast": "热风",
  "Tuyeres": "风口",
  "Flame": "理论燃烧温度",
  "hearth": "炉缸",
  "Heat, fuel and output": "炉热、燃料与产量",
  "Hot metal": "铁水",
  "taphole": "铁口",

  // Usual ranges
  "Usual range: the last 7 days, without alarms and stoppages": "通常范围：最近 7 天，不含报警和休风时段",
  "↑ ↓ Outside it": "↑ ↓ 超出该范围",
  "No usual range yet": "尚无通常范围",
  "usually {range}": "通常为 {range}",
  "above the usual {range}": "高于通常范围 {range}",
  "below the usual {range}": "低于通常范围 {range}",
};
