/**
 * Threads over HTTP and AG-UI.
 */
export * as ThreadApi from "./ThreadApi.ts"
