export const euros = (cents: number) => (cents / 100).toLocaleString("en", { style: "currency", currency: "EUR" })

export const time = (at: number) => new Date(at).toLocaleTimeString([], { timeStyle: "short" })
