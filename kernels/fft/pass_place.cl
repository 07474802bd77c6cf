// Transform first + row is column c of the array's slab o. A column is the digits that
// other passes transform, and a place inside the axis.
const clw_index o = {{slab}}, c = {{column}};
const clw_index other = {{other}}, inside = {{inside}};
