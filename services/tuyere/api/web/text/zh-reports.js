// Chinese for the reports, and for comparing two periods.

export default {
  "Reports": "报表",
  "Report": "报表",
  "View": "视图",
  "Date": "日期",
  "Shift": "班",
  "Week": "周",
  "Month": "月",
  "Daily report": "日报",
  "Weekly report": "周报",
  "Monthly report": "月报",
  "Shift before": "上一班",
  "Day before": "前一日",
  "Week before": "上一周",
  "Month before": "上一月",
  "Previous day": "前一日",
  "Previous week": "上一周",
  "Previous month": "上一月",
  "Next day": "后一日",
  "Next week": "下一周",
  "Next month": "下一月",
  "Week of {day}": "{day} 起的一周",
  "Shift from {clock}": "{clock} 班",
  "This period has not begun.": "该时段尚未开始。",
  "This period is not over. Its figures are those so far.": "该时段尚未结束，各项数据为截至目前的值。",

  "Against targets": "指标完成情况",
  "Day by day": "逐日指标",
  "Iron": "铁产量",
  "Iron a day": "日产量",
  "Silicon's deviation": "硅偏差",
  "Casts in specification": "铁水合格率",
  "Downtime": "休风率",
  "Hours stopped": "休风小时数",
  "Alarms a day": "每日报警数",
  "Outcome": "结果",
  "Met": "达标",
  "Missed": "未达标",
  "No data": "无数据",
  "Too little data": "数据不足",
  "✓ meets its target and ✗ misses it. In brackets: data coverage. ? is under {share}, too little to judge.":
    "✓ 为达标，✗ 为未达标。括号内为数据覆盖率。? 表示覆盖率低于 {share}，不作判断。",
  "A gap in the readings counts as downtime only once a stoppage is entered in the logbook.":
    "数据缺口只有在操作日志中登记休风后，才计入休风时间。",
  "No targets are set in plant.toml.": "plant.toml 中未设定目标值。",
  "No specification of the casts is set in plant.toml.": "plant.toml 中未设定铁水合格标准。",
  "Specification: {limits}.": "合格标准：{limits}。",
  "Iron is the plant's own figure of production.": "铁产量取自工厂提供的产量数据。",
  "Iron is worked out from the charges.": "铁产量按装料量计算。",
  "Iron is the plant's theoretical figure.": "铁产量取自工厂提供的理论产量。",
  "Iron is estimated by oxygen balance, so it is only as good as the gas analyser.":
    "铁产量按氧平衡估算，其准确性取决于煤气分析仪。",
  "There is no figure of iron, so any rates are the plant's own, weighted by time.":
    "没有铁产量数据，各项吨铁指标取自工厂提供的值，按时间加权。",
  "More than one status model graded these periods. The index scale differs, so compare it with care.":
    "这些时段由不止一个炉况模型评级。各模型的指数尺度不同，比较时请留意。",

  "Set-point changes": "设定值调整",
  "Before": "调整前",
  "After": "调整后",
  "Changes": "调整记录",
  "None was found.": "未发现调整。",

  "What differed": "差异排序",
  "{shown}, against {compared}": "{shown}，对比 {compared}",
  "Usual spread": "通常波动",
  "In spreads": "波动倍数",
  "Means on blast. The usual spread is the deviation of a tag's hours in the four weeks up to either period's end, whichever were calmer.":
    "送风期间的平均值。通常波动是该测点小时均值的标准差，取两个时段各自结束前四周中较平稳者。",
  "? marks a mean that rests on too little data.": "? 表示该平均值所依据的数据不足。",
  "The CSV file has all {count} tags.": "CSV 文件包含全部 {count} 个测点。",
  "No tag has values on blast in both periods.": "没有测点在两个时段的送风期间都有数据。",
  "What it cost the index": "对炉况指数的影响",
  "Parameter": "参数",
  "Index points": "指数分值",
  "The index was {shown} over {first} graded hours, against {compared} over {second}.":
    "指数为 {shown}（{first} 个已评级小时），对比时段为 {compared}（{second} 个）。",
  "The status model changed, so only the hours of one model count: {shown} and {compared}.":
    "炉况模型有更换，因此只计入同一模型评级的小时：{shown} 和 {compared}。",
  "These are the index's own parts. They show where it moved, and do not prove a cause.":
    "这些是指数本身的组成部分，说明变化出在哪里，但不能证明原因。",
  "Different status models graded these periods. Each has its own scale, so their points do not compare.":
    "两个时段由不同的炉况模型评级。各模型尺度不同，分值不可比较。",
  "One of the periods has no graded hour.": "其中一个时段没有已评级的小时。",
  "The iron of these two periods comes from different sources, so compare it with care.":
    "这两个时段的铁产量来源不同，比较时请留意。",
  "Compare in History": "在历史页中对比",
  "To, for another length": "结束时间（长度不同时填写）",

  "Best and worst": "最好与最差",
  "Rank by": "排序依据",
  "Best": "最好",
  "Worst": "最差",
  "With the best": "与最好的对比",
  "With the worst": "与最差的对比",
  "Perhaps among the worst": "可能属于最差",
  "These have too little data to be ranked. A stoppage often leaves such a gap.":
    "这些时段数据不足，未参与排序。休风常会造成这样的数据缺口。",
  "Too few periods have enough data for this figure.": "该指标数据充足的时段太少。",
  "None is worse than the best.": "没有比最好更差的时段。",
  "Ranked: {ranked}. Left out for too little data: {unranked}. A period that is not over is not ranked.":
    "参与排序 {ranked} 个，因数据不足未参与 {unranked} 个。尚未结束的时段不参与排序。",
  "Target: {target}.": "目标值：{target}。",
};
