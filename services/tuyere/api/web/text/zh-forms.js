// Chinese for drafts, and for forms while they save.

export default {
  "Already sent, so it cannot be cancelled. Waiting for the server…": "已发送，无法取消。正在等待服务器…",
  "Discard": "放弃",
  "It may or may not have been saved.": "无法确定是否已保存。",
  "You typed this earlier, and it is not saved yet.": "这是您之前输入的内容，尚未保存。",
};
