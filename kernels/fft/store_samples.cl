// Tests on k mostly fold away, and with them the arithmetic of what is left out.
if (k < {{samples}} / {{row}} || (k == {{samples}} / {{row}} && other < {{samples}} % {{row}}))
    store0(o, (clw_index)k * {{row}} + other, y);
