export const Problem = ({ id, text }: { readonly id?: string; readonly text: string | undefined }) =>
  text === undefined ? null : (
    <p id={id} role="alert" dir="auto">
      {text}
    </p>
  )
