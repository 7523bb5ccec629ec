# pnpm runs no install script unless it is named here. esbuild works without its own.
allowBuilds:
  esbuild: false
