// The Chinese for the pages about models, by its English.

export default {
  "Open the model": "打开模型",
  "It uses tags that this furnace lacks, so it may miss trouble or give no results: {tags}.":
    "它使用了本高炉没有的测点，可能漏报异常或没有结果：{tags}。",
  "It takes tags in another unit, so its results will be wrong: {tags}.": "它的以下测点使用了不同的单位，结果将是错误的：{tags}。",
  "It does not follow the config’s formula for {tags}. Train a new model to take that up.":
    "它没有采用配置中以下测点的公式：{tags}。训练新模型后才会采用。",
  "Its step is {step} s, and {usual} s suits this furnace’s readings. It may miss trouble or find it late.":
    "它的步长为 {step} 秒，而本高炉的读数适合 {usual} 秒。它可能漏报或迟报异常。",
  "Spans outside its period, which had no effect": "在训练时段之外、未起作用的时段",
  // On charts, and in the frame
  "Model version {number} took over at {time}.": "模型版本 {number} 于 {time} 接替。",
  "Model v{number}": "模型 v{number}",
  "Models": "模型",
  "Models to review: {count}": "待审模型：{count}",

  // Actions
  "Note (optional)": "说明（可选）",
  "Each status model has its own scale, so the index may step at the change.":
    "每个炉况评价模型有各自的标度，切换时指数可能出现跳变。",
  "Activate version {number}": "启用版本 {number}",
  "Activate": "启用",
  "It replaces version {number}, which keeps running until this one can take over.":
    "它将取代版本 {number}；在它能够接替之前，后者继续运行。",
  "Activate…": "启用…",
  "Dismiss version {number}": "放弃版本 {number}",
  "Dismiss": "放弃",
  "It no longer waits for a decision. It is kept, and can still be activated.":
    "它将不再等待决定，但仍会保留，以后仍可启用。",
  "Dismiss…": "放弃…",
  "Roll back to version {number}": "回退到版本 {number}",
  "Roll back": "回退",
  "Roll back…": "回退…",
  "Compare again": "重新对比",
  "Compare": "对比",
  "Export": "导出",
  "This file has {size} MB, and the limit is {max} MB. Check that it is a model.":
    "该文件有 {size} MB，上限为 {max} MB。请确认它是模型文件。",
  "Import a model": "导入模型",
  "Import": "导入",
  "It is tested and compared, and becomes a candidate. Nothing changes until it is activated.":
    "模型经试运行和对比后成为候选版本。启用之前不会有任何改变。",
  "Model file": "模型文件",
  "Import…": "导入…",
  "Cancel job": "取消任务",

  // A comparison
  "This comparison is with version {number}, which is no longer active.":
    "本次对比的对象是版本 {number}，该版本已不在使用。",
  "It has not been compared with the model that is active now.": "尚未与当前使用的模型对比。",
  "Version {number} (active)": "版本 {number}（使用中）",
  "Version {number} (this one)": "版本 {number}（本版本）",
  "Comparison": "对比",
  "There is none yet. It needs data from after the training of both this model and the active one.":
    "尚无对比结果。对比需要本模型和在用模型训练时段之后的数据。",
  "A back-test on {period}, after the training.": "用训练时段之后的 {period} 回测。",
  "Drag across the chart to zoom.": "在图上拖动可放大。",
  "Whole period": "整个时段",

  // Spans to leave out
  "Add a span": "添加时段",
  "Alarms without a verdict in this period: {count}. Their time is learned as normal, unless they are confirmed or left out.":
    "该时段内有 {count} 条报警未判定。若不判定为属实或将其排除，这些时间将被当作正常炉况学习。",
  "Leave them out": "全部排除",
  "Left out by you": "手动排除",
  "Confirmed fault, always left out": "属实的异常，始终排除",
  "Alarm without a verdict (opens in a new tab)": "未判定的报警（在新标签页打开）",
  "Chart of": "图示测点",
  "Dragging": "拖动时",
  "Leaves out": "排除",
  "Zooms in": "放大",
  "Give a period to see it here.": "填写时段后在此显示。",
  "At most {count} spans can be left out.": "最多 {count} 个时段。",

  // Health
  "It is due for its regular refit.": "已到定期重新训练的时间。",
  "The furnace has drifted from what it learned.": "炉况已偏离其所学的水平。",
  "Since {day}, in: {signals}.": "自 {day} 起，表现在：{signals}。",
  "It has recently raised at least one false alarm a day.": "近期每天至少有一次误报。",
  "It has recently raised many or long alarms, with no confirmed fault.":
    "近期报警频繁或持续时间长，但没有属实的异常。",
  "It was trained over a fault that has since been confirmed, and may take that for normal.":
    "其训练时段内有事后判定属实的异常，模型可能将其视为正常。",
  "Its forecast of the index has been worse than “no change”.": "其指数预测的效果不如“保持不变”。",
  "It is the first model, and there is now enough data for a better one.":
    "这是首个模型，现有数据已足以训练更好的模型。",
  "It is from an older version, and can miss a cold hearth.": "该模型来自旧版本，可能漏判炉凉。",
  "Too few of the outcomes were within its {band}.": "实际值落入其 {band}的比例过低。",
  "Unknown": "未知",
  "At least {count}": "至少 {count}",
  "False alarms a day": "每天误报数",
  "Alarms without a verdict": "未判定的报警",
  "Time in unconfirmed alarms": "未证实报警的时间占比",
  "Typical error": "典型误差",
  "“No change”": "“保持不变”",
  "Within the {band}": "落入 {band}",
  "Forecasts checked": "已到期",
  "Forecast error and band coverage are unknown: no forecast of this model has an outcome yet.":
    "预测误差和区间覆盖率未知：该模型尚无到期的预测。",
  "Limit": "界限",
  "24 h to {time}": "截至 {time} 的 24 小时",
  "Furthest from its level in training: {name}, at {level}": "偏离训练水平最远的是{name}，为 {level}",
  "Each day's median residual, in the signal's usual swings.": "每日残差中位数，以该信号的正常波动幅度为单位。",
  "Each day's median against its level in training. The unit is its standard deviation, or the least change that matters if that is larger.":
    "每日中位数与训练时水平之差。单位为其标准差；若有意义的最小变化量更大，则以后者为单位。",
  "The {most} largest of {count} are shown.": "共 {count} 个，显示偏离最远的 {most} 个。",
  "Drift by signal": "各信号的漂移",
  "Unknown: this model has not yet scored enough hours of one day.": "未知：该模型一天内的判断时长还不够。",
  "Health": "模型状况",
  "Unknown: the code of this kind failed. {problem}": "未知：此类模型的代码出错。{problem}",
  "Unknown: this furnace has no readings.": "未知：该高炉没有数据。",
  "Unknown: it has scored less than a day.": "未知：其判断时长不足一天。",
  "No concern has been found so far.": "目前未发现问题。",
  "Age": "距训练时段",
  "Next refit": "下次重新训练",
  "None is planned": "未安排",
  "From {length} of its results within {period}.": "依据 {period} 内 {length}的结果。",

  // Jobs
  "Training": "训练",
  "Starting": "正在启动",
  "Reading history": "正在读取历史数据",
  "Learning": "正在学习",
  "Comparing": "正在对比",
  "Queued": "排队中",
  "Done": "已完成",
  "Failed": "失败",
  "Cancelled": "已取消",
  "No trainer is running, so jobs wait and nothing is trained. Tell Tuyere's administrator.":
    "训练服务未运行，任务只能等待，不会训练任何模型。请联系 Tuyere 的运维人员。",
  "{task}, job {id}": "{task}，任务 {id}",
  "Requested by {name}": "由 {name} 提交",
  "Its trainer last reported {age}.": "训练服务最后一次响应在 {age}。",
  "Job {id} failed: {problem}": "任务 {id} 失败：{problem}",
  "Job {id} is done, but {problem}": "任务 {id} 已完成，但：{problem}",

  // Comparing fault monitors
  "At a fault": "对应属实的异常",
  "It could not monitor any of this period, so its lack of alarms means nothing.":
    "它在该时段完全无法判断，因此没有报警不说明任何问题。",
  "Confirmed faults that it missed: {missed} of {count}.": "{count} 次属实的异常中，它漏报了 {missed} 次。",
  "No alarm in this period has a verdict, so it is unknown which alarms are right.":
    "该时段没有可依据的判定，无法知道哪些报警是正确的。",
  "No fault was confirmed in this period, so it is unknown whether it catches faults.":
    "该时段没有属实的异常，无法知道它能否发现异常。",
  "No new alarm": "无新报警",
  "At the same time": "同时",
  "{length} earlier": "早 {length}",
  "{length} later": "晚 {length}",
  "Confirmed fault": "属实的异常",
  "Each model's alarm is compared with the time of the alarm in the control room.":
    "各模型的报警时间均相对于中控室当时收到的报警。",
  "Each model's alarms on a time line, under the confirmed faults": "各模型报警的时间轴，上方为属实的异常",
  "Confirmed faults": "属实的异常",
  "{part} of {whole}": "{part} / {whole}",
  "Confirmed faults caught": "发现的属实异常",
  "Began during an alarm": "发生时已在报警",
  "Confirmed faults missed": "漏报的属实异常",
  "Time in alarm, outside faults": "异常以外的报警时间占比",
  "Hours monitored": "判断小时数",
  "In brackets are the errors of “no change” and of the recent mean. Each index has its own scale, so judge its error by those, and not by the other's.":
    "括号内依次为“保持不变”和近期均值的误差。各指数的尺度不同，应与各自括号内的误差比较，不要互相比较。",
  "Time in caution, outside faults": "故障之外的提示注意时间占比",
  "Warned {length} before": "提前 {length}预警",
  "A warning is a caution or an alarm that was active without a break until then.":
    "预警指一直持续到该时刻的注意提示或报警。",
  "There were too many alarms to draw, so the later ones are left out.": "报警过多，较晚的未画出。",

  // The training form
  "Empty: chosen from the data": "留空则根据数据自动选择",
  "Tick at least one tag.": "请至少勾选一个测点。",
  "Start training": "开始训练",
  "Train a model": "训练模型",
  "It becomes a candidate. Nothing changes until it is activated.": "训练结果为候选版本。启用之前不会有任何改变。",
  "Kind of model": "模型类型",
  "Default period": "默认时段",
  "Spans to leave out": "要排除的时段",
  "Drag across any time that the model should not learn as normal": "在图上拖选不应被当作正常炉况学习的时间",
  "Method and step": "方法与步长",
  "Method": "方法",
  "That leaves {length} of later data to compare it with the active model.":
    "其后还有 {length}的数据可用于与在用模型对比。",
  "No later data is left, so it cannot be compared with the active model until more arrives.":
    "其后没有数据，需等有新数据后才能与在用模型对比。",
  "The period is {length} long.": "时段长 {length}。",
  "At least {length} is advised.": "建议至少 {length}。",

  // Training data
  "It was trained over faults that have since been confirmed ({periods}), and may take them for normal.":
    "其训练时段内有事后判定属实的异常（{periods}），模型可能将其视为正常。",
  "It cannot be activated: it was trained over faults that have since been confirmed ({periods}). Train again, which leaves them out.":
    "无法启用：其训练时段内有事后判定属实的异常（{periods}）。请重新训练，届时会将其排除。",
  "Alarms in its period that had no verdict when it was trained: {count}, lasting {length}. If any was a real fault, it may have learned that as normal.":
    "训练时，其时段内有 {count} 条报警尚未判定，共 {length}。若其中有真实的异常，模型可能已将其当作正常炉况。",
  "See those alarms": "查看这些报警",
  "Used": "是否采用",
  "Yes": "是",
  "No": "否",
  "Hours covered": "小时覆盖率",
  "1st percentile": "第 1 百分位数",
  "99th percentile": "第 99 百分位数",
  "Notes from the training": "训练过程的记录",
  "Training data": "训练数据",
  "It was trained elsewhere, so nothing is known here of its data.": "该模型在别处训练，此处没有其训练数据的信息。",
  "Hours in the period": "时段小时数",
  "Hours of data used": "所用数据小时数",
  "Confirmed faults left out": "已排除的属实异常",
  "Spans left out": "已排除的时段",

  // Lists
  "Model": "模型",
  "Versions": "版本",
  "Trained on": "训练时段",
  "Activations": "启用记录",
  "Rolled back to": "回退至此版本",
  "Activated": "启用",
  "Jobs": "任务",
  "Job": "任务",
  "Requested": "提交时间",

  // Active models
  "Added at {time} by {name}.": "由 {name} 于 {time} 添加。",
  "Results still come from the previous model, until this one has warmed up. That takes minutes, or up to 3 h if the two disagree.":
    "在本模型能够判断数据并稳定之前，结果仍来自上一个模型。这需要几分钟；两者不一致时最长 3 小时。",
  "Version {number} waits for a decision": "版本 {number} 等待决定",
  "Review version {number}": "审核版本 {number}",
  "Alarms outside confirmed faults": "属实异常之外的报警",
  "Of those, marked false": "其中判定为误报",
  "Of those, without a verdict": "其中尚未判定",
  "Taking over": "正在接替",
  "A replay gets no model automatically. An engineer can train or import one.":
    "该高炉是回放数据，不会自动生成模型。工程师可以训练或导入。",
  "The first model is trained automatically, but only while a trainer is running.":
    "首个模型会自动生成，但需要训练服务在运行。",
  "History is still being loaded. The first model is trained automatically after that.":
    "历史数据仍在导入，完成后将自动生成首个模型。",
  "It is trained once there is enough data. Load earlier history to get it sooner.":
    "数据足够后将自动生成首个模型。导入更早的历史数据可缩短等待时间。",
  "Tuyere tries again as more data arrives. An engineer can train one now.":
    "有了更多数据后，Tuyere 会自动重试。工程师也可以现在训练。",
  "The first model will be trained automatically soon.": "即将自动训练首个模型。",
  "Without one, no alarm can be raised.": "没有该模型就无法报警。",
  "Without one, there is no index or forecast.": "没有该模型就没有指数和预测。",
  "Data stored: {stored} of the {needed} that a first model needs. Still needed: {lacking}.":
    "已存数据 {stored}，首个模型需要 {needed}，还差 {lacking}。",
  "Data stored: {stored}. A first model needs {needed}.": "已存数据 {stored}。首个模型需要 {needed}。",
  "Data stored": "已存数据",
  "It needs one of these tags, and this furnace has sent none: {choice}.": "它需要以下测点之一，但该高炉均未发送：{choice}。",
  "default": "默认",
  "Train…": "训练…",

  // Typed spans
  "Left out from": "排除时段开始",
  "Left out to": "排除时段结束",
  "Remove": "移除",

  // Comparing status models
  "It could grade none of this period.": "它在该时段完全无法评级。",
  "In this period its forecast of the index was worse than “no change”.": "该时段内其指数预测的效果不如“保持不变”。",
  "This version's index is {size} points lower on average.": "本版本的指数平均低 {size} 分。",
  "This version's index is {size} points higher on average.": "本版本的指数平均高 {size} 分。",
  "It varies {ratio} times as widely.": "波动幅度为对方的 {ratio} 倍。",
  "The two correlate at {correlation}.": "两者的相关系数为 {correlation}。",
  "The grade differs in {share} of the hours.": "{share} 的小时等级不同。",
  "{name}: typical error, {unit}": "{name}：典型误差（{unit}）",
  "{name}: within the {band}": "{name}：落入 {band}",
  "Each model's index, hour by hour": "各模型的逐小时指数",
  "Mean index": "指数均值",
  "Its standard deviation": "指数标准差",

  // Choosing tags
  "{count} of {all} chosen": "已选 {count} 个，共 {all} 个",
  "Tick those listed": "勾选所列测点",
  "Untick them": "取消勾选",

  // Names and reasons
  "Open Models": "打开“模型”页",
  "Version {number}": "版本 {number}",
  "{kind}, version {number}": "{kind}，版本 {number}",
  "Candidate": "候选",
  "Active": "使用中",
  "Retired": "已退役",
  "Dismissed": "已放弃",
  "An engineer asked for it.": "由工程师发起。",
  "It was made elsewhere, and imported.": "在别处训练后导入。",
  "The health check of the previous model said: {concern}": "上一个模型的状况检查结果：{concern}",
  "There was enough data for a first model.": "数据已足够训练首个模型。",

  // Pages
  "A model waits for a decision": "有模型等待决定",
  "These periods were not all graded by the same model. The index scale differs, so do not compare it directly.":
    "这些时段并非由同一个模型评级，指数标度不同，请勿直接比较。",
  "The status model changed in this period. The index scale differs before and after.":
    "该时段内更换了炉况评价模型，前后的指数标度不同。",
  "Only an engineer replaces an active model. Monitoring continues during the change.":
    "在用模型只会由工程师更换，更换期间监测不中断。",
  "Training and activating models needs the role Engineer.": "训练和启用模型需要工程师角色。",
  "This furnace has no stored readings to train on.": "该高炉没有可用于训练的数据。",
  "This furnace has no model “{id}”.": "该高炉没有模型“{id}”。",
  "MODEL NOT FIT TO USE. It failed its own checks, so neither its alarms nor their absence can be relied on. Train again on a longer or calmer period.":
    "模型不合格。它未通过自检，无论是否报警都不可信。请用更长或更平稳的时段重新训练。",
  "All models": "全部模型",
  "Dismissed at {time} by {name}.": "由 {name} 于 {time} 放弃。",
  "Train again…": "重新训练…",
  "Training and validation": "训练与验证",
  "Id": "标识",
  "The kind “{kind}” is no longer installed, so this model does not run.": "模型类型“{kind}”已卸载，该模型不再运行。",
  "Without one, nothing is scored.": "没有该模型就没有任何结果。",
  "Each day's median, in standard deviations from its level in training.":
    "每日中位数与训练时水平之差，以标准差为单位。",
  "It needs tags that this furnace has not sent: {tags}. Map them in plant.toml.":
    "此类模型需要该高炉尚未发送的测点：{tags}。请在 plant.toml 中映射。",

  // A kind's outputs
  "No installed kind of model has this page.": "已安装的模型类型中没有此页面。",
  "NO MODEL": "没有模型",
  "NOT CURRENT": "非当前结果",
  "The page is not updating.": "页面未在更新。",
  "No model of this kind is active, so nothing is scored.": "没有启用此类模型，因此没有任何计算。",
  "Its service is not running.": "其服务未运行。",
  "Readings arrive, but have no result. The furnace may be off blast, a tag may be missing, or the service may be behind.":
    "数据仍在到达，但没有结果。可能是高炉休风、缺少测点，或服务滞后。",
  "Last result at {time}, {age}.": "最后结果：{time}，{age}。",
  "Output": "输出",
  "{output}, mean": "{output}，平均值",
  "{output}, standard deviation": "{output}，标准差",
};
