const fs = require('node:fs');

const [step, how] = process.env.DIE_AT.split(' ');
// The servers and builds that the command starts are spared.
delete process.env.NODE_OPTIONS;

let count = 0;
for (const name of ['renameSync', 'appendFileSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    if (++count !== Number(step)) return real(...args);
    if (how === 'SIGKILL') process.kill(process.pid, how);
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: how, syscall: name });
  };
}
