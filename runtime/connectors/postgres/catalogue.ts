// What the catalogue says of a target, the table or view that `$1` names.

/** The target and every relation that its rows may be stored in: those under a view, and partitions. */
const REACH = `
  with recursive links(above, below, is_view) as (
    select inhparent, inhrelid, false from pg_inherits
    union all
    select ev_class, refobjid, true from pg_rewrite r join pg_class v on v.oid = ev_class and relkind = 'v'
      join pg_depend on classid = 'pg_rewrite'::regclass and objid = r.oid and refclassid = 'pg_class'::regclass
  ), reach(id, is_under_view) as (
    select $1::regclass::oid, false
    union
    select below, is_under_view or is_view from reach join links on above = id and below <> id
  )`;

function quoted(column: string): string {
  return `'"' || replace(${column}, '"', '""') || '"'`;
}

function tableNamed(id: string): string {
  return `(select ${quoted("nspname")} || '.' || ${quoted("relname")} from pg_class t join pg_namespace n on n.oid = relnamespace where t.oid = ${id})`;
}

/** The foreign keys that refer to it, in the order of `ForeignKey`. A partition's copy of its table's key is left out. */
export const FOREIGN_KEYS_SQL = `${REACH}
  select conname, ${tableNamed("conrelid")}, ${tableNamed("confrelid")},
    (select string_agg('c.' || ${quoted("c.attname")} || ' = p.' || ${quoted("p.attname")}, ' and ')
      from unnest(conkey, confkey) as pair(own, other)
      join pg_attribute c on c.attrelid = conrelid and c.attnum = own
      join pg_attribute p on p.attrelid = confrelid and p.attnum = other),
    case confdeltype when 'c' then 'cascade' when 'n' then 'set null' when 'd' then 'set default' end,
    is_under_view, has_table_privilege(conrelid, 'select') and not row_security_active(conrelid)
  from pg_constraint k join reach on confrelid = id
  where contype = 'f' and not exists (
    select from pg_constraint whole where whole.oid = k.conparentid and (whole.conrelid <> k.conrelid or whole.confrelid in (select id from reach)))`;

/** Whether `COPY` does to it all that `insert` would. */
export const TAKES_COPY_SQL = `
  select relkind in ('r', 'p', 'f') and not relhasrules and not row_security_active(oid) from pg_class where oid = $1::regclass`;

/** Each column that draws on a sequence: its table, its name, the sequence, whether that rises, and what the login may do to it. */
export const SEQUENCES_SQL = `${REACH}
  select distinct ${tableNamed("attrelid")}, attname, seqrelid::regclass, seqincrement > 0,
    has_sequence_privilege(seqrelid, 'update'), has_sequence_privilege(seqrelid, 'select, usage')
  from reach join pg_class t on t.oid = id and (not relispartition or t.oid = $1::regclass) join pg_attribute on attrelid = id
  join pg_sequence on seqrelid in (
    select objid from pg_depend where refclassid = 'pg_class'::regclass and refobjid = attrelid and refobjsubid = attnum and deptype = 'i'
    union all
    select refobjid from pg_attrdef d join pg_depend on classid = 'pg_attrdef'::regclass and objid = d.oid and refclassid = 'pg_class'::regclass
    where adrelid = attrelid and adnum = attnum and pg_get_expr(adbin, adrelid) like 'nextval(%')`;
