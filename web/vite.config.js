import { defineConfig } from 'vite';

export default defineConfig({
  // The server puts a fresh nonce in place of this word.
  html: { cspNonce: 'CSP_NONCE' },
  build: {
    target: 'es2023',
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 2000,
    rolldownOptions: {
      // "use client" means something only where React also runs on a server.
      onLog: (level, log, print) => log.code === 'MODULE_LEVEL_DIRECTIVE' || print(level, log),
    },
    license: { fileName: 'licenses.txt' },
  },
});
