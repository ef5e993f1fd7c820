// Chinese for the results that were found afterwards.

export default {
  "Found afterwards": "事后补算",
  "Found afterwards, in training": "事后补算，训练期内",
  "Found afterwards, out of training": "事后补算，训练期外",
  "This alarm was found afterwards, in stored history, so nobody was called.":
    "此报警是事后从历史数据中补算出来的，未通知任何人。",
  "A verdict on it counts like any other.": "对它的判定与其他判定同样有效。",
  "Hours graded afterwards": "事后评级小时数",
  "Hours graded afterwards, in training": "事后评级小时数（训练期内）",
  "Hours monitored afterwards": "事后监测小时数",
  "Hours monitored afterwards, in training": "事后监测小时数（训练期内）",
  "Unknown: it has scored less than a day since its training period.": "未知：训练期之后的结果不足一天。",
  "It lies in its model's training period.": "它在该模型的训练期内。",
  "It lies outside its model's training period.": "它在该模型的训练期外。",
  "For {length}, the states, cautions and alarms were found afterwards.": "其中 {length}的状态、注意和报警为事后补算。",
  "For {length}, the grades were found afterwards.": "其中 {length}的炉况等级为事后补算。",
  "The model was not trained on that time.": "模型未用这段时间训练。",
  "The model was trained on that time.": "模型曾用这段时间训练。",
  "The model was trained on {length} of it.": "模型曾用其中的 {length}训练。",
  "{mark}: {from} to {to}.": "{mark}：{from} 至 {to}。",
  "Scored afterwards: {length}, within {period}.": "已事后补算 {length}，范围为 {period}。",
  "Of that, {length} lie in a training period, and do not count for health or forecast errors.":
    "其中 {length}在训练期内，不计入健康状况和预测误差。",
  "The last job was cancelled, so the rest waits until an engineer asks for it.":
    "上次任务已取消，其余部分须由工程师发起。",
  "Stored history that has no results is scored automatically. That calls nobody.":
    "没有结果的历史数据会自动补算，不会通知任何人。",
  "Stored past": "历史数据",
  "Score the past": "补算历史",
  "Scoring the past": "历史补算",
  "Scoring": "正在补算",
  "It has given no live result yet.": "尚未给出实时结果。",
  "There is no live result yet.": "尚无实时结果。",
  "Forecasts from the model's training period are left out of these figures.": "这些指标不含模型训练期内的预测。",
  "No forecast outside the model's training period was due.": "没有训练期外的预测到期。",
};
