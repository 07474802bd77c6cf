// Large systems, factored in panels of PANEL columns. A system is a scratch matrix of `height` rows
// and `width` columns, stored by columns: a, padded with the identity to whole panels, and then b,
// padded with zeros to whole tiles.
#define PANEL {{panel}}
#define TILE_ROWS {{tile_rows}}
#define TILE_COLUMNS {{tile_columns}}
#define SYSTEMS global element *scratch, long height, long width
#define AT(i, j) scratch[(system * width + (j)) * height + (i)]
