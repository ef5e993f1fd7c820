// The Chinese for what the page itself says about problems. The server's messages are in zh-messages.json.

export default {
  "check what you typed, or reload the page": "请检查输入的内容，或刷新页面",
  "choose a date and a time": "请选择日期和时间",
  "type the lower number first": "请先输入较小的数",
  "add it to the chosen tags": "请把它加入所选测点",
  "reload the page": "请刷新页面",
  "wait for the next hour": "请等待下一小时",
  "this page of the list does not exist": "列表没有这一页",
  "open the list again from the menu": "请从菜单重新打开列表",
  "sign in again": "请重新登录",
  "this page was opened before the last sign-in": "本页是在最近一次登录之前打开的",
  "ask an admin for a new link": "请向管理员索取新链接",
  "type at least that under “Step (s)”": "请在“步长”中输入不小于该值的数",
  "map the plant's own names in plant.toml": "请在 plant.toml 中映射本厂的名称",
  "send the casts' analyses, or type them in the logbook": "请发送铁次的化验结果，或在操作日志中录入",
  "send those tags, or train without them": "请发送这些测点，或不用它们重新训练",
  "{field}: {problem}": "{field}：{problem}",

  // Data health
  "Id": "编号",
  "no poll has ended lately; check that `ingest` runs, and whether the source hangs":
    "最近没有完成任何一次轮询；请确认 `ingest` 在运行，并检查数据源是否卡住",
  "the service failed on this furnace; activate another model, or upgrade Tuyere; if it stays, run `{command}`":
    "该服务处理这座高炉时出错；请启用其他模型或升级 Tuyere；如果仍未恢复，请运行 `{command}`",
  "Messages that could not be used. To send one again, see tuyere rejects --help.":
    "无法使用的消息。如需重新发送，请参见 tuyere rejects --help。",
};
