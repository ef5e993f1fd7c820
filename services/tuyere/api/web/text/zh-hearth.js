// The Chinese for the hearth's heat and its advice, by its English.

export default {
  // The state
  "Hearth": "炉温",
  "Heat level": "炉温水平",
  "COLD": "炉凉",
  "COOLING": "向凉",
  "STEADY": "平稳",
  "WARMING": "向热",
  "HOT": "炉热",
  "TOO FEW CASTS": "铁水数据不足",
  "NO RESULT YET": "尚无结果",
  "No hearth model is active.": "未启用炉温模型。",
  "The first result comes at the end of the hour.": "本小时结束时给出第一个结果。",
  "Too few casts have been analysed lately to tell the hearth's heat.": "近期铁水测温和化验太少，无法判断炉温。",
  "At {time}": "{time} 时",
  "The hearth's alarm was raised after the last hour's result.": "上一小时的结果之后出现了炉温报警。",
  "In {hours} h": "{hours} 小时后",
  "Chance of cold": "炉凉概率",
  "At {time}, {age}": "{time}，{age}",
  "The level was {level} at {time}, {age}.": "{time}（{age}）的炉温水平为 {level}。",
  "In {hours} h, with no change": "{hours} 小时后（不调剂）",
  "Chance of cold in {hours} h": "{hours} 小时后炉凉概率",
  "Cold under {level}": "低于 {level} 为凉",
  "Hot over {level}": "高于 {level} 为热",
  "It reads {state} until the casts are well inside the band.": "铁水明显回到目标区间内之前，仍显示“{state}”。",
  "● is the level, and ○ its forecast.": "● 为炉温水平，○ 为其预测。",
  "Its newest cast was sampled at {time}, {age}.": "所用的最新铁水取样于 {time}（{age}）。",
  "It comes from silicon, converted to a temperature.": "该水平由硅含量折算为温度。",

  // The levers
  "Coal": "喷煤量",
  "Moisture": "鼓风湿度",
  "Wind": "风量",
  "Coke": "焦比",
  "acts in {low} to {high} h": "{low} ~ {high} 小时后见效",
  "{amount} is already on its way": "已有 {amount} 尚未见效",
  "Already on its way: {changes}.": "已调剂但尚未见效：{changes}。",
  "Changed lately, and not yet counted: {changes}.": "最近已有变动，尚未计入：{changes}。",
  "The advice before this was accepted at {time}. A change made that late is only partly counted.":
    "上一条建议于 {time} 采纳。此时才做的调剂只计入了一部分。",
  "The levers cannot be read now. Check whether they have already been moved.":
    "当前无法读取调剂手段的数据。请核实是否已做调剂。",

  // The advice
  "Advice": "调剂建议",
  "Advice: {lever}": "建议：{lever}",
  "Issued at {time}": "发布于 {time}",
  "No advice": "无法给出建议",
  "No change": "无需调剂",
  "No lever has room": "各手段均无余地",
  "Less wind, and more coke": "减风、加焦",
  "With no change, the hearth is expected to run under its target.": "若不调剂，预计炉温将低于目标值。",
  "With no change, the hearth is expected to run over its target.": "若不调剂，预计炉温将高于目标值。",
  "The hearth is chilled. More coal is no cure: it takes less wind, and more coke.":
    "炉况大凉。加煤无法解决，须减风、加焦。",
  "The hearth is on course to stay near its target.": "预计炉温将保持在目标值附近。",
  "The changes that were already made should be enough. Wait for them to act.": "已做的调剂应已足够，请等待其见效。",
  "A change is needed, but no lever has room. Decide by the plant's own procedures.":
    "需要调剂，但各手段均已到限。请按本厂操作规程处理。",
  "The last casts are too old, or too few.": "最近的铁水数据过旧或过少。",
  "The readings of the blast and the fuel are missing or too old.": "鼓风和燃料的数据缺失或过旧。",
  "The data is in doubt. Have the instruments and the last analyses checked.": "数据可疑。请检查仪表和最近的化验结果。",
  "The plant sends no lever that Tuyere is allowed to advise.": "工厂数据中没有允许 Tuyere 建议的调剂手段。",
  "The blast is off.": "高炉已休风。",
  "The hearth is far from its target, but is expected to come back. Watch the next casts.":
    "炉温偏离目标较多，但预计会自行回归，请关注后续铁次。",
  "The coal injection is down, or has only just come back. Make up the fuel by the plant's own procedures.":
    "已停煤或大幅减煤，或喷煤刚刚恢复。请按本厂规程补足燃料。",
  "The readings have only just begun, so recent changes of the fuel are not known.": "读数刚刚开始，尚不清楚近期的燃料调剂。",
  "The wind is cut, or has only just come back.": "正在减风，或风量刚刚恢复。",
  "The furnace may be hanging. Deal with that first.": "可能发生悬料，请先处理悬料。",
  "The fault monitor cannot judge the furnace now, so a hang could go unseen.": "异常监测当前无法判断炉况，可能漏判悬料。",
  "The blast has been off in this hour.": "本小时内有过休风。",
  "There has been an alarm for hanging in this hour. Deal with that first.": "本小时内有悬料报警，请先处理。",
  "There has been an alarm for a slip in this hour. Deal with that first.": "本小时内有崩料报警，请先处理。",
  "There has been an alarm for channeling in this hour. Deal with that first.": "本小时内有管道行程报警，请先处理。",
  "There has been an alarm for a water leak in this hour. More coal is no cure for that.":
    "本小时内有冷却设备漏水报警。加煤无法解决漏水。",
  "Held back by the step size: {levers}.": "{levers}受单次调剂幅度限制。",
  "Held back by the allowed range: {levers}.": "{levers}受允许范围限制。",
  "Held back by the flame temperature: {levers}.": "{levers}受理论燃烧温度限制。",
  "Held back by the pressure drop: {levers}.": "{levers}受压差限制。",
  "No plant has tried this advice, and its trials are simulated.": "此建议尚未在任何工厂试用，其试验均为仿真。",
  "Tuyere only advises, and the plant's own procedures come first.":
    "Tuyere 只提供建议，请以本厂操作规程为准。",

  // Decisions
  "Accept": "采纳",
  "Decline": "不采纳",
  "Decline…": "不采纳…",
  "Accepted": "已采纳",
  "Declined": "未采纳",
  "Why do you decline “{advice}” of {time}?": "不采纳 {time} 的建议“{advice}”的原因",
  "Your decision was not recorded.": "您的决定未被记录。",
  "This advice no longer stands, or someone has already decided on it.": "此建议已失效，或已有人做出决定。",
  "Someone has already decided on this advice.": "已有人对此建议做出决定。",
  "No operator has decided yet.": "操作员尚未决定。",
  "Accepting only records your decision.": "采纳仅记录您的决定。",

  // The chart
  "Level and course": "炉温水平与走势",
  "Levers and silicon": "调剂手段与硅含量",
  "With no change": "不调剂",
  "With your change": "按试算调剂",
  "Advice: {more} more heat, {less} less": "建议：{more} 提炉温，{less} 降炉温",

  // What if
  "What if": "调剂试算",
  "From {time}": "从 {time} 起",
  "Try the advice": "填入建议",
  "There is no current course to try a change on.": "当前没有可供试算的炉温走势。",
  "The plant sends no lever to try.": "工厂数据中没有可试算的调剂手段。",
  "This is a past hour, as it was known then.": "这是过去的时刻，按当时已知的数据试算。",
  "Type a number, such as 1.5 or -20.": "请输入数字，例如 1.5 或 -20。",
  "{lever} is at {value}, and cannot go under 0.": "{lever}为 {value}，不能减到 0 以下。",
  "This change is too large to work out. Try a smaller one.": "变动过大，无法试算。请减小幅度。",
  "The course does not allow for it.": "炉温走势未考虑这一情况。",
  "At {value}": "基准 {value}",
  "This takes the flame temperature past its limit.": "这将使理论燃烧温度超限。",
  "This takes the {lever} outside its range, {range}.": "这将使{lever}超出其范围（{range}）。",
  "Level in {hours} h": "{hours} 小时后炉温水平",
  "Advice keeps the flame temperature within {range} °C.": "建议会将理论燃烧温度保持在 {range} °C。",

  // The record
  "Record of advice": "建议记录",
  "The latest {count} in this period": "本时段最近 {count} 条",
  "No advice to change a lever was issued in this period.": "本时段未发布调剂建议。",
  "{count} hours in a row, from {time}": "自 {time} 起连续 {count} 小时",
  "Issued": "发布时间",
  "Withheld": "已暂停",
  "Withheld: {cause}": "已暂停：{cause}",
  "Decision": "决定",
  "Done within {hours} h": "{hours} 小时内的实际调剂",
  "Level {hours} h later": "{hours} 小时后的炉温水平",
  "Not yet": "尚未到时",
  "Forecast: {level}": "预测：{level}",
  "A forecast is of the level with no change.": "预测值指不调剂时的炉温水平。",

  // The model
  "No hearth model yet": "还没有炉温模型",
  "A hearth model tells whether the hearth is heading cold or hot, and advises changes of coal, blast and coke.":
    "炉温模型判断炉温向凉还是向热，并建议如何调剂喷煤、鼓风和焦比。",
  "It needs the casts' temperature or silicon. To advise, it also needs the wind and a lever such as coal. The Models page says when the first model will be ready.":
    "它需要铁水温度或硅含量；给出建议还需要风量，以及喷煤量等调剂手段。“模型”页会说明第一个模型何时就绪。",
  "On later hours, the typical error (RMSE) of its level {hours} h ahead was {error} °C.":
    "在其后时段上，提前 {hours} 小时预测炉温水平的典型误差（RMSE）为 {error} °C。",
  "That of “no change” was {error} °C.": "“保持不变”的误差为 {error} °C。",
  "The {band} held {share} of outcomes.": "{share} 的结果落入 {band}。",
  "Without one, there is no course of the hearth's heat, and no advice.": "没有模型就没有炉温走势和调剂建议。",
  "It takes over at the end of the hour. Advice that was already issued stays as it is.":
    "它在本小时结束时接替。已发布的建议保持不变。",
};
