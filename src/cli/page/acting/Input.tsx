/**
 * The controls for a field of any kind. They hold nothing themselves: all that they show is in the draft.
 */
import type { ComponentChildren } from "preact"
import { useId } from "preact/hooks"
import { boundsOf, type Path, type Problem as Misfit, sentenceOf, under } from "../../form/check.ts"
import { type Draft, edited, hasEmptyForm, itemsOf, partOf, withPart } from "../../form/draft.ts"
import { captionOf, type Field, type FieldOf } from "../../form/field.ts"
import { Problem } from "../Problem.tsx"

const MOST_RADIOS = 6

export interface InputProps<F = Field> {
  readonly field: F
  readonly label: string
  readonly draft: Draft
  /** `path` leads from this field to the one that was edited. */
  readonly onEdit: (draft: Draft, path: Path) => void
  /** Their paths start at this field. */
  readonly problems: ReadonlyArray<Misfit>
  readonly optional?: boolean | undefined
}

const Problems = ({ id, problems }: { readonly id?: string; readonly problems: ReadonlyArray<Misfit> }) => (
  <Problem {...(id && { id })} text={sentenceOf(problems) || undefined} />
)

/** A problem that no part of a field can show is shown by the field. */
const outside = (problems: ReadonlyArray<Misfit>, keys: Path) => problems.filter(({ path }) => !keys.includes(path[0]))

const hintOf = (field: Field, optional = false): string =>
  [
    field.description,
    field.kind === "number" && [field.whole ? "A whole number" : "A number", ...boundsOf(field)].join(", "),
    (optional || field.nullable) && "Optional"
  ]
    .filter(Boolean)
    .join(" · ")

/** A number has a text box, since a browser's number box drops the characters that it does not like. */
const Typed = ({ draft, field, label, onEdit, optional, problems }: InputProps) => {
  const id = useId()
  const shared = {
    id,
    value: draft.text ?? "",
    "aria-invalid": problems.length > 0,
    "aria-describedby": `${id}-problem ${id}-hint`
  }
  const type = (text: string) => onEdit(edited(draft, { text }), [])
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <div class="control">
        {field.kind === "number" ? (
          <input {...shared} inputMode="decimal" autocomplete="off" onInput={(e) => type(e.currentTarget.value)} />
        ) : (
          <textarea {...shared} rows={1} dir="auto" onInput={(e) => type(e.currentTarget.value)} />
        )}
        <span id={`${id}-hint`} class="label">
          {hintOf(field, optional)}
        </span>
        <Problems id={`${id}-problem`} problems={problems} />
      </div>
    </div>
  )
}

const Group = ({ children, field, label, optional }: InputProps & { readonly children: ComponentChildren }) => (
  <div class="field" role="group" aria-label={label}>
    <span>{label}</span>
    <div class="control">
      {children}
      <span class="label">{hintOf(field, optional)}</span>
    </div>
  </div>
)

/** A struct's fields, without a heading. Its tags are left out, since there is nothing to choose about them. */
const Properties = ({ draft, field, onEdit, problems }: InputProps<FieldOf<"struct">>) => {
  const shown = field.properties().filter(({ field, required }) => !required || field.kind !== "constant")
  const names = shown.map(({ name }) => name)
  return (
    <div class="fields">
      {shown.map(({ field, name, required }) => (
        <Input
          key={name}
          field={field}
          label={field.title ?? name}
          optional={!required}
          draft={partOf(draft, name)}
          onEdit={(part, path) => onEdit(withPart(draft, name, part), [name, ...path])}
          problems={under(problems, name)}
        />
      ))}
      <Problems problems={outside(problems, names)} />
    </div>
  )
}

const Choice = (props: InputProps<FieldOf<"choice">>) => {
  const { draft, field, label, onEdit, optional, problems } = props
  const name = useId()
  const { chosen = -1 } = draft
  const option = field.options[chosen] as Field | undefined
  const choose = (index: number) => onEdit(edited(draft, { chosen: index < 0 ? undefined : index }), [])
  const mayBeNone = optional || field.nullable
  const captions = field.options.map((one, index) => [index, captionOf(one)] as const)
  return (
    <Group {...props}>
      {captions.length > MOST_RADIOS ? (
        <select aria-label={label} value={chosen} onChange={(event) => choose(Number(event.currentTarget.value))}>
          {[[-1, mayBeNone ? "None" : "Choose one"] as const, ...captions].map(([index, caption]) => (
            <option value={index}>{caption}</option>
          ))}
        </select>
      ) : (
        [...(mayBeNone ? [[-1, "None"] as const] : []), ...captions].map(([index, caption]) => (
          <label class="option">
            <input type="radio" name={name} checked={chosen === index} onChange={() => choose(index)} /> {caption}
          </label>
        ))
      )}
      {option === undefined || option.kind === "constant" ? (
        <Problems problems={problems} />
      ) : (
        <Form
          key={chosen}
          field={option}
          label={captionOf(option)}
          draft={partOf(draft, chosen)}
          onEdit={(part, path) => onEdit(withPart(draft, chosen, part), path)}
          problems={problems}
        />
      )}
    </Group>
  )
}

const Items = (props: InputProps<FieldOf<"list" | "record">>) => {
  const { draft, field, label, onEdit, problems } = props
  const items = itemsOf(field, draft)
  const isList = field.kind === "list"
  const keys = items.map(({ name = "" }, index) => (isList ? index : name))
  const change = (next: ReadonlyArray<Draft>, path: Path = []) => onEdit(edited(draft, { items: next }), path)
  return (
    <Group {...props}>
      {items.map((item, index) => {
        const itemLabel = `${label} ${index + 1}`
        return (
          <div class="item">
            {!isList && (
              <input
                aria-label={`Name of ${itemLabel}`}
                placeholder="Name"
                value={item.name ?? ""}
                onInput={(event) => change(items.with(index, { ...item, name: event.currentTarget.value }))}
              />
            )}
            <Input
              field={isList ? field.item(index) : field.value()}
              label={itemLabel}
              draft={item}
              onEdit={(next, path) => change(items.with(index, { ...next, name: item.name }), [keys[index], ...path])}
              problems={under(problems, keys[index])}
            />
            {items.length > (isList ? field.least : 0) && (
              <button
                type="button"
                aria-label={`Remove ${itemLabel}`}
                onClick={() => change(items.toSpliced(index, 1))}
              >
                Remove
              </button>
            )}
          </div>
        )
      })}
      {(!isList || items.length < field.most) && (
        <button type="button" aria-label={`Add to ${label}`} onClick={() => change([...items, {}])}>
          Add
        </button>
      )}
      <Problems problems={outside(problems, keys)} />
    </Group>
  )
}

/** A field that may be left out, and has no empty form, is shown only on request. So a Schema can contain itself. */
const isFolded = ({ field, optional }: InputProps): boolean =>
  (optional || field.nullable) === true && !hasEmptyForm(field)

export const Input = (props: InputProps): ComponentChildren => {
  const { draft, field, label, onEdit, problems } = props
  if (isFolded(props))
    return (
      <Group {...props} optional={false} field={{ ...field, nullable: false }}>
        <label class="option">
          <input
            type="checkbox"
            checked={draft.included === true}
            onChange={(event) => onEdit(edited(draft, { included: event.currentTarget.checked }), [])}
          />{" "}
          Give {label}
        </label>
        {draft.included ? (
          <Form {...props} optional={false} field={{ ...field, nullable: false, description: undefined }} />
        ) : (
          <Problems problems={problems} />
        )}
      </Group>
    )
  switch (field.kind) {
    case "constant":
      return (
        <Group {...props}>
          {captionOf(field)}
          <Problems problems={problems} />
        </Group>
      )
    case "struct":
      return (
        <Group {...props}>
          <Properties {...props} field={field} />
        </Group>
      )
    case "choice":
      return <Choice {...props} field={field} />
    case "list":
    case "record":
      return <Items {...props} field={field} />
    default:
      return <Typed {...props} />
  }
}

/** The controls for a whole value. */
export const Form = (props: InputProps): ComponentChildren => {
  const { field, problems } = props
  if (field.kind === "constant") return <Problems problems={problems} />
  if (field.kind === "struct" && !isFolded(props)) return <Properties {...props} field={field} />
  return (
    <div class="fields">
      <Input {...props} />
    </div>
  )
}
