// The sum, earliest first, of the frames that cover one sample.
const clw_index first = {{position}} < {{size}} ? 0 : ({{position}} - {{size}}) / {{hop}} + 1;
const clw_index last = min((clw_index)({{position}} / {{hop}}), (clw_index)({{frames}} - 1));
{{total}} total = ({{total}})(0);
// A fixed count of turns unrolls, so that a GPU has all the loads in flight at once.
for (clw_index turn = 0; turn < {{turns}}; ++turn) {
    const clw_index frame = first + turn;
    const clw_index offset = {{position}} - frame * {{hop}};
    if (frame <= last) total += {{element}};
}
return {{result}};
