/**
 * Threads over HTTP, AG-UI and `useChat`.
 */
export * as ThreadApi from "./ThreadApi.ts"
