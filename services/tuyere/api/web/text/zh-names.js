// The Chinese for text that comes from the API: tag labels, enum values as `displayName` writes them, and advice.

export default {
  // Model kinds
  "Fault monitor model": "异常监测模型",
  "Status model": "炉况评价模型",
  "Steps scored": "已计算的步数",

  // Tags
  "Blast volume": "风量",
  "Blast temperature": "风温",
  "Cold blast temperature": "冷风温度",
  "Blast pressure": "热风压力",
  "Cold blast pressure": "冷风压力",
  "Top pressure": "顶压",
  "Oxygen flow": "富氧流量",
  "Oxygen enrichment": "富氧率",
  "Blast velocity": "风速",
  "Blast kinetic energy": "鼓风动能",
  "Top gas CO": "炉顶煤气 CO",
  "Top gas CO₂": "炉顶煤气 CO₂",
  "Top gas H₂": "炉顶煤气 H₂",
  "Gas utilisation": "煤气利用率",
  "Top temperature": "顶温",
  "Pressure drop": "全压差",
  "Upper pressure drop": "上部压差",
  "Lower pressure drop": "下部压差",
  "Permeability": "透气性指数",
  "Soft water flow": "软水流量",
  "Soft water return flow": "软水回水流量",
  "Soft water inlet temperature": "软水进水温度",
  "Soft water outlet temperature": "软水出水温度",
  "Heat load": "热负荷",
  "Stockline": "料线",
  "Coal injection": "喷煤量",
  "Coke consumption": "焦炭消耗量",
  "Coal rate": "煤比",
  "Coke rate": "焦比",
  "Theoretical iron": "理论铁量",
  "Scrap addition": "废钢加入量",
  "Utilisation coefficient": "利用系数",
  "Blast per ton": "吨铁耗风量",
  "Iron charged": "入炉铁量",
  "Coke charged": "入炉焦量",
  "Scrap charged": "入炉废钢量",
  "Hot metal temperature": "铁水温度",
  "Hot metal silicon": "铁水硅含量",
  "Hot metal sulphur": "铁水硫含量",
  "Hot metal titanium": "铁水钛含量",
  "Hot metal vanadium": "铁水钒含量",
  "Top temperature spread": "顶温极差",
  "Soft water loss": "软水漏损量",
  "Rod travel in 10 min": "探尺 10 分钟行程",

  // Factors of the index
  "Production": "产量",
  "Injection": "富氧喷煤",
  "Fuel use": "燃料消耗",
  "Gas use": "煤气利用",
  "Wall heat": "炉体热负荷",
  "Hearth heat": "炉温",
  "Metal quality": "铁水质量",
  "Scrap": "废钢",

  // Conditions
  "Hanging": "悬料",
  "Slip": "崩料",
  "Channeling": "管道行程",
  "Cold hearth": "炉凉",
  "Hot hearth": "炉热",
  "Low stockline": "低料线",
  "Water leak": "冷却设备漏水",
  "Unrecognised": "未识别异常",

  // States of a furnace
  "Normal": "正常",
  "Alarm": "报警",
  "Caution": "注意",
  "Graded": "已评级",
  "Incomplete": "数据不全",
  "Warming up": "数据积累中",
  "Stale": "数据中断",
  "Off blast": "休风",
  "No model": "无模型",

  // Sensor faults
  "Missing": "无数值",
  "Out of range": "超量程",
  "Frozen": "数值不变",
  "Spiking": "数值跳变",
  "Implausible": "与相关测点不符",

  // Alarms' priorities, states and journals
  "High": "高",
  "Medium": "中",
  "Low": "低",
  "Unacknowledged": "未确认",
  "Acknowledged": "已确认",
  "Shelved": "已搁置",
  "Suppressed": "已抑制",
  "Closed": "已关闭",
  "Raised": "报警发生",
  "Renamed": "诊断变更",
  "Ended": "报警结束",
  "Unshelved": "取消搁置",
  "Commented": "备注",
  "Judged": "判定",

  // Roles
  "Viewer": "查看者",
  "Operator": "操作员",
  "Engineer": "工程师",
  "Admin": "管理员",

  // The operating log, and webhooks' deliveries
  "On blast": "复风",
  "Waiting": "等待中",
  "Delivered": "已送达",
  "Abandoned": "已放弃",

  // The audit trail
  "Alarm acknowledged": "确认报警",
  "Alarm commented": "备注报警",
  "Alarm judged": "判定报警",
  "Alarms shelved": "搁置报警",
  "Alarms unshelved": "取消搁置",
  "Job asked": "提交任务",
  "Job cancelled": "取消任务",
  "Link made": "生成登录链接",
  "Model activated": "启用模型",
  "Model dismissed": "放弃候选模型",
  "Model rolled back": "回退模型",
  "Password changed": "密码已修改",
  "Rejects resubmitted": "重新提交拒收消息",
  "Role changed": "修改角色",
  "Signed in": "登录",
  "Signed out": "退出登录",
  "Sign in failed": "登录失败",
  "Token added": "添加令牌",
  "Token revoked": "吊销令牌",
  "User added": "添加用户",
  "User disabled": "停用用户",
  "User enabled": "启用用户",

  // What to check
  "Check that the stock rods are moving, and whether the hearth is full or running hot. Expect a slip when the burden comes down.":
    "检查探尺是否动作，炉缸渣铁是否未出净、炉温是否过高。炉料下落时谨防崩料。",
  "Check the stock level, the bleeders and the tuyeres. Expect the hearth to cool in the next hours.":
    "检查料线、炉顶放散阀和风口。未来数小时谨防炉温下行。",
  "Check which uptake and which staves are hottest, the top sprays, and the last charges' distribution and fines. A channel can hide a hang, so check that the burden is coming down.":
    "查看哪个上升管、哪些冷却壁温度最高，检查炉顶打水，以及最近几批料的布料和粉末情况。管道行程可能掩盖悬料，请确认炉料在下降。",
  "Check the tuyeres' brightness, the coke and coal rates, coke moisture, and the cooling circuits for a leak. If the furnace is now run at this level on purpose, ask the engineer to set its target band in plant.toml (hot_metal_temperature_band, or hot_metal_si_band).":
    "检查风口亮度、焦比和煤比、焦炭水分，以及冷却系统是否漏水。若是有意在此炉温下运行，请工程师在 plant.toml 中设定目标区间（hot_metal_temperature_band 或 hot_metal_si_band）。",
  "Check the coke and coal rates and the blast temperature. Watch for a hang. If the furnace is now run at this level on purpose, ask the engineer to set its target band in plant.toml (hot_metal_temperature_band, or hot_metal_si_band).":
    "检查焦比、煤比和风温。谨防悬料。若是有意在此炉温下运行，请工程师在 plant.toml 中设定目标区间（hot_metal_temperature_band 或 hot_metal_si_band）。",
  "Check the charging system and the rods, and keep the top temperature within its limit.":
    "检查上料系统和探尺，并将顶温控制在限值以内。",
  "Check the tuyeres, coolers and staves for lost water, and the taphole for wetness. Rule out more steam or a wetter burden.":
    "检查风口、冷却器和冷却壁是否漏水，铁口是否潮湿。排除加湿量增加或炉料水分偏高的可能。",
  "Check the listed values against their instruments and against what has just been changed.":
    "对照现场仪表和刚做过的操作调整，核实所列参数。",
};
