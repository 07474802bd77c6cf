// The sum, earliest first, of the frames that cover one sample.
const clw_index first = {{position}} < {{size}} ? 0 : ({{position}} - {{size}}) / {{hop}} + 1;
const clw_index last = min((clw_index)({{position}} / {{hop}}), (clw_index)({{frames}} - 1));
{{total}} total = ({{total}})(0);
for (clw_index frame = first; frame <= last; ++frame) {
    const clw_index offset = {{position}} - frame * {{hop}};
    total += {{element}};
}
return {{result}};
