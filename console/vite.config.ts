import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  plugins: [react()],
  // The first versions with light-dark(), on which the themes rest.
  build: { target: ['chrome123', 'firefox120', 'safari17.5'] },
});
