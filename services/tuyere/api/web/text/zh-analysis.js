// Chinese for the Analysis page.

export default {
  "Analysis": "数据分析",
  "Levels": "操作水平",
  "Scatter": "散点图",
  "Lags": "时滞",
  "By shift or day": "按班或按日",
  "Results": "结果",
  "Kind of analysis": "分析类型",
  "This furnace has no such tag: {names}": "该高炉没有这些测点：{names}",
  "Select at least two tags.": "请至少选择两个测点。",
  "Select a tag.": "请选择测点。",

  // Conditions
  "Conditions": "筛选条件",
  "Clear the conditions": "清除条件",
  "Step": "步长",
  "Automatic": "自动",
  "On blast only": "仅送风时段",
  "Add a range…": "添加范围…",
  "A tag's range": "测点范围",
  "Give a lowest value, a highest value, or both.": "请填写最低值、最高值或两者。",
  "The lowest is above the highest.": "最低值大于最高值。",
  "Both ends are included. Either may be empty.": "包含两端，任一端可留空。",

  // What an analysis rests on
  "Selected: {count} h, on {days} days.": "选中 {count} 小时，分布在 {days} 天。",
  "Selected: {count} h.": "选中 {count} 小时。",
  "The rest: {count} h.": "其余 {count} 小时。",
  "Left out: {reasons}.": "未计入：{reasons}。",
  "{count} h of stoppages, with the low wind around them": "休风及其前后慢风 {count} 小时",
  "{count} h in which the blast or a condition cannot be checked": "无法判断是否送风或是否满足条件 {count} 小时",
  "{count} h with no values": "无数据 {count} 小时",
  "Each value is the mean of a step of {step}.": "每个值是 {step}内的平均值。",
  "An analysis counts only in the step in which it was sampled.": "化验值只计入取样所在的步长。",
  "The index is made from tags, so it follows those by design.": "炉况指数由测点计算而来，本身就会随这些测点变化。",
  "Charges are summed.": "装料量取总和。",
  "Of the selected time, {count} h were graded afterwards.": "所选时间中有 {count} 小时为事后评级。",
  "{count} h were graded by a model that was trained on them.": "有 {count} 小时由用这些数据训练的模型评级。",
  "An analysis counts by its single samples, also those of a stoppage, as in the reports.":
    "化验值与报表一样按单个样品计，包括休风期间的样品。",
  "{count} h of stoppages": "休风 {count} 小时",
  "This data has no values at the step that you chose, so a longer one is used.":
    "这些数据没有所选步长的值，因此使用了更长的步长。",
  "No hour of this period has an index or a grade. They need a status model.":
    "该时段没有炉况指数和等级，需要先有炉况模型。",
  "{count} models graded this period, and each has a scale of its own.": "该时段由 {count} 个模型评级，各自的尺度不同。",
  "Little time is selected, so it may be a single event.": "选中的时间很少，可能只是一次事件。",
  "Stoppages are included. They alone can make unrelated tags move together.":
    "已包含休风时段。仅休风本身就会使无关的测点同向变化。",
  "There are no blast readings, so only reported stoppages are left out.": "没有送风数据，因此只排除了有记录的休风。",
  "Shifts begin inside a step. It counts for the shift that holds its middle.":
    "交班时刻落在步长之内，该步长计入其中点所在的班次。",
  "Analysed from": "分析开始",
  "Analysed to": "分析结束",

  // Levels
  "Selected": "选中",
  "The rest": "其余",
  "Selected: median": "选中：中位数",
  "The rest: median": "其余：中位数",
  "Usual range": "通常范围",
  "Usual from": "通常范围下限",
  "Usual to": "通常范围上限",
  "Standard deviation": "标准差",
  "Group": "分组",
  "Finding": "结论",
  "Beyond chance": "超出偶然范围",
  "Could be chance": "可能是偶然",
  "Cannot be judged": "无法判断",
  "Set by a condition": "由条件限定",
  "The usual range holds the middle {share} of the values.": "通常范围包含居中的 {share} 的值。",
  "A difference shows what went together, and not what caused what.": "差异只说明同时出现，不说明因果。",
  "Choose a condition, such as the grade GOOD, to compare its hours with the rest.":
    "选择一个条件（例如等级“良好”），即可将这些时间与其余时间比较。",
  "* The index is made from this tag, so some difference is there by design.":
    "* 该测点参与炉况指数的计算，因此本身就会有差异。",
  "Chance includes slow drift: the selected hours may simply lie in other weeks.":
    "偶然也包括缓慢漂移：选中的时间可能只是处于不同的几周。",
  "Distributions": "分布",
  "{count} lower, down to {lowest}": "{count} 个更低，最低 {lowest}",
  "{count} higher, up to {highest}": "{count} 个更高，最高 {highest}",
  "distribution from {lowest} to {highest}": "分布在 {lowest} 至 {highest}",

  // Scatter
  "X taken": "X 的取值时刻",
  "at the same time": "同一时刻",
  "Time of X": "X 的时间",
  "Medians of the selected": "选中点的中位数",
  "{count} pairs against {name}": "与{name}的 {count} 对数据",
  "The two tags have no values at these times": "两个测点在这些时刻没有成对的值",
  "Rank correlation": "秩相关系数",
  "Linear correlation": "线性相关系数",
  "Chance can give": "偶然可达",
  "Selected pairs": "选中的数据对",
  "Worth, as independent pairs": "相当于独立数据对",
  "Every pair is drawn. These figures include slow drift, which the Lags view takes out.":
    "所有数据对均已画出。这些数值包含缓慢漂移，“时滞”视图会将其去除。",
  "The conditions apply at the time of Y. A range of X applies to X itself.":
    "条件按 Y 的时刻判断，X 的范围则作用于 X 本身。",

  // Lags
  "Take out slow drift": "去除缓慢漂移",
  "Strongest": "最强",
  "Same time": "同一时刻",
  "Pairs": "数据对",
  "{count} pairs": "{count} 对",
  "X first by (s)": "X 领先（秒）",
  "They move the same way.": "两者同向变化。",
  "They move opposite ways.": "两者反向变化。",
  "Neither clearly leads.": "没有明显的先后。",
  "{name} leads by {first} or more.": "{name}领先 {first}或更久。",
  "{name} leads by {length}.": "{name}领先 {length}。",
  "{name} leads by about {length} ({first} to {last}).": "{name}领先约 {length}（{first}至 {last}）。",
  "← Y first · minutes · X first →": "← Y 在先 · 分钟 · X 在先 →",
  "← Y first · hours · X first →": "← Y 在先 · 小时 · X 在先 →",
  "Each tag is taken as its distance from its own median of the {length} around it.":
    "每个测点取其与前后共 {length}的中位数之差。",
  "Slow drift is included, which widens what chance can give and blurs the lags.":
    "已包含缓慢漂移，偶然范围因此变宽，时滞也变得模糊。",
  "Unrelated tags leave the grey band, at any lag, in about 1 case in {count}.":
    "无关的测点在任一时滞上超出灰色范围的情况，约 {count} 次中有 1 次。",
  "Leading is not causing. Operators react to the furnace, and that shows here too.":
    "领先不等于因果。操作人员根据炉况所做的调剂也会在这里显示出来。",

  // By shift or day
  "Rows": "行",
  "Each shift": "每班",
  "Each day": "每日",
  "Each week": "每周",
  "Each month": "每月",
  "Shift of the day": "按班次汇总",
  "No time is selected.": "没有选中任何时间。",
  "Show all {count}": "显示全部 {count} 行",

  // Saved views
  "Saved views": "已保存的视图",
  "Saved views…": "已保存的视图…",
  "{name} (shared by {owner})": "{name}（{owner} 共享）",
  "Save view…": "保存视图…",
  "Save this view": "保存此视图",
  "Share with everybody": "与所有人共享",
  "It will always show this fixed period.": "它将始终显示这个固定时段。",
  "Its period will follow the latest data.": "它的时段将跟随最新数据。",
  "Back to the saved view": "恢复为已保存的视图",
  "Change…": "修改…",
  "Change the saved view": "修改已保存的视图",
  "Replace it with what is shown now": "用当前显示的内容替换",
  "Delete…": "删除…",
  "Delete": "删除",
  "Delete the saved view": "删除已保存的视图",
  "“{name}” will be deleted.": "将删除“{name}”。",
  "“{name}” will be deleted for everybody.": "将删除“{name}”，所有人都将无法再使用。",
};
